# Build from the repository's root: docker build -f deploy/Dockerfile -t sentiment-archaeology .
# The full image has a compiler, which Faust needs on Arm, where it has no wheel.
FROM python:3.11 AS build
WORKDIR /src
COPY pyproject.toml README.md LICENSE ./
COPY engine engine
COPY streams streams
COPY mcp_bridge mcp_bridge
COPY history history
COPY hosts hosts
COPY cli cli
RUN python -m venv /opt/sentiment && /opt/sentiment/bin/pip install --no-cache-dir ".[otel]"

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --create-home sentiment \
    && install -d -o sentiment -g sentiment -m 0700 /var/lib/sentiment
COPY --from=build /opt/sentiment /opt/sentiment
ENV PATH=/opt/sentiment/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    SENTIMENT_HOST=:: \
    SENTIMENT_DATA_DIR=/var/lib/sentiment
USER 10001:10001
EXPOSE 8787
ENTRYPOINT ["sentiment"]
CMD ["serve"]
