import pytest
from aiokafka.errors import KafkaConnectionError

from sentiment_streams.errors import KafkaSetupError
from sentiment_streams.kafka import oauth
from sentiment_streams.kafka.connection import client_options
from sentiment_streams.settings import load_settings
from tests.support.managed_kafka import SECRET, start_oauth_server


def settings_for(url, **others):
    return load_settings(
        kafka="kafka.invalid:9093",
        kafka_oauth_token_url=url,
        kafka_oauth_client_id="app",
        kafka_oauth_client_secret=SECRET,
        **others,
    )


async def test_clients_share_a_token_renew_it_early_and_keep_it_while_the_server_is_down(
    monkeypatch,
):
    async def token_at(seconds):
        monkeypatch.setattr(oauth.time, "time", lambda: 1_800_000_000 + seconds)
        return await oauth.TokenProvider(settings_for(server.url)).token()

    with start_oauth_server() as server:
        first = await token_at(0)
        assert (await token_at(440), server.requests) == (first, 1)
        second = await token_at(460)
        assert second != first

        server.is_down = True
        assert await token_at(1000) == await token_at(1001) == second
        assert server.requests == 3
        with pytest.raises(KafkaConnectionError, match="HTTP 503"):
            await token_at(1061)


def test_a_token_url_implies_oauth_over_tls_and_extensions_go_with_it():
    extensions = "logicalCluster=lkc-1,identityPoolId=pool-2"
    options = client_options(settings_for("https://id.invalid/", kafka_oauth_extensions=extensions))

    assert (options["security_protocol"], options["sasl_mechanism"]) == ("SASL_SSL", "OAUTHBEARER")
    sent = options["sasl_oauth_token_provider"].extensions()
    assert sent == {"logicalCluster": "lkc-1", "identityPoolId": "pool-2"}


def test_the_secret_never_crosses_a_network_in_the_clear():
    with pytest.raises(KafkaSetupError, match="must be https"):
        client_options(settings_for("http://id.invalid/token"))
