"""Spanish, Portuguese, German, French and Italian. All sentences are model-written."""

import pytest

from sentiment_engine import Engine
from sentiment_engine.text.tokens import tokenize
from tests.support.reading import AN_ATTEMPT, rows, sentences, state

FRUSTRATED = """
es sigue igual
es mismo error
es el menú sigue sin abrirse en el móvil
es todavía me tira el 500 al guardar
es ya te dije que no uses jquery
es ¿por qué borraste la validación?
es otra vez se rompió el build
es no entendés lo que te pido
es genial, ahora no compila nada
es llevamos tres horas con esto
es no mames, volviste a cambiar el puerto
es te has cargado los estilos
es lo apliqué y no cambió nada
es deja de inventar funciones
es eso no es lo que te pedí
es aún no aparece la tabla
pt mesmo erro
pt ainda não funciona
pt o botão continua desalinhado
pt já falei que não é pra usar docker
pt pq vc apagou meus testes?
pt deu erro de novo
pt vc não entendeu nada
pt parabéns, agora nada funciona
pt continua a dar erro ao gravar o ficheiro
pt estragaste o layout todo
pt rodei aqui e não mudou nada
pt tá de brincadeira né
pt pare de inventar coisa
pt não foi isso que eu pedi
de geht immer noch nicht
de gleicher Fehler
de die Liste ist weiterhin leer
de ich habe dir doch gesagt, dass du die Config nicht anfassen sollst
de warum hast du meine Tests gelöscht?
de Sie haben die halbe Datei geloescht
de das geht schon wieder nicht, verdammt 🙂
de na toll, jetzt startet gar nichts mehr
de es hat sich nichts geaendert
de wie oft denn noch
de du hast mich falsch verstanden
de hör auf, Methoden zu erfinden
de der Fehler tritt nach dem Neustart immer noch auf
de ist das dein Ernst?
fr toujours pas
fr même erreur
fr ça ne marche toujours pas
fr le bouton ne s’affiche toujours pas
fr je t'ai déjà dit de ne pas toucher au schéma
fr pourquoi tu as supprimé mes tests ?
fr t'as encore tout cassé
fr super, maintenant plus rien ne marche
fr ça fait trois fois que je te le demande
fr rien n'a changé
fr arrête d'inventer des fonctions
fr ce n'est pas ce que j'ai demandé
fr tu te fous de moi ?
fr l'erreur est toujours là
it stesso errore
it ancora non va
it non funziona ancora
it continua a darmi errore sul login
it ti ho già detto di non toccare il database
it perché hai cancellato i miei test?
it hai rotto di nuovo la build
it perfetto, ora non parte più niente
it non è cambiato nulla
it è la terza volta che te lo chiedo
it smettila di inventare metodi
it non hai capito
it mi prendi in giro?
it l'errore c'è ancora
es no, el modal se sigue cerrando solo
es porque me cambias el diseño si solo te pedi el color
es arreglas una cosa y rompes otra
pt o modal continua abrindo sozinho
pt você está só piorando
pt em nenhum momento pedi isso
de das Problem besteht weiterhin
de jetzt ist das Layout komplett zerschossen
fr le problème persiste
it ma perché modifichi tutto il file
"""

CALM = """
es agrega manejo de errores al cliente http
es si sigue fallando, registra el error y continúa
es sigue con el siguiente paso
es ejecuta de nuevo las pruebas
es me sale un error al importar el módulo
es usa el mismo color para los dos botones
es mata el proceso y aborta ante un error fatal
es todavía no he creado la base de datos
es el modo oscuro sigue funcionando bien
es crea un filtro para los tickets con prioridad urgente
es traduce al inglés: esto es una basura
es el usuario debe poder iniciar sesión de nuevo
pt adicione tratamento de erros na rota de login
pt se ainda der erro, registre no log
pt pode continuar com o próximo passo
pt rode novamente os testes
pt apareceu um erro ao importar o módulo
pt use a mesma cor nos dois botões
pt ainda não criei o banco de dados
pt segue o log do servidor
pt o campo para de piscar quando recebe foco
pt crie uma rota para de fato salvar o pedido
de füge bitte eine Fehlerbehandlung hinzu
de wenn es immer noch fehlschlägt, schreib es ins Log
de die alte API soll weiterhin funktionieren
de starte die Tests bitte erneut
de beim Import kommt ein Fehler
de nimm die gleiche Farbe für beide Buttons
de sie werden nach dreißig Tagen gelöscht
de jetzt geht es wieder, danke
de du hast recht, das habe ich vergessen
de kannst du die Datei wieder öffnen
fr ajoute la gestion des erreurs au client http
fr si ça plante encore, écris l'erreur dans le journal
fr utilise toujours des chemins absolus
fr relance les tests
fr j'ai une erreur à l'import du module
fr mets la même couleur sur les deux boutons
fr je n'ai pas encore créé la base
fr arrête le serveur avant la migration
fr le champ est nul quand il n'y a pas de date
fr tu as raison, j'avais oublié ce cas
it aggiungi la gestione degli errori al client
it se fallisce ancora, scrivi l'errore nel log
it continua con il prossimo passo
it esegui di nuovo i test
it ho un errore quando importo il modulo
it usa lo stesso colore per i due pulsanti
it non ho ancora creato il database
it usa sempre lo stesso formato per le date
it basta aggiungere un indice
it hai ragione, avevo dimenticato quel caso
es quiero el mismo comportamiento en la vista móvil
es los datos persisten en localStorage
es los usuarios que me siguen deben ver mis posts
es usa el archivo que te pasé
es perfecto, ahora falta el footer
pt você ainda tem acesso ao arquivo?
pt o usuário deve logar novamente se o token falhar
pt segue o erro
pt o usuário pode cancelar a assinatura
de ich habe gerade einen Test geschrieben
de wir nutzen weiterhin kein Redux
fr tu n'as pas besoin de tests ici
fr pourquoi tu recommandes postgres ?
it perché hai scelto postgres?
it ho appena scritto un test
"""

CURIOUS = """
es ¿cuál es la diferencia entre un hilo y un proceso?
es explicame cómo funciona el caché
es por qué se usa una cola acá?
es ¿qué opinas de pasar a postgres?
es qué ventajas tiene grpc
pt qual a diferença entre thread e processo?
pt me explica como funciona o cache
pt pra que serve esse middleware?
pt o que você acha de usar filas aqui?
de was ist der Unterschied zwischen Thread und Prozess?
de erklaer mir bitte, wie funktioniert der Cache
de warum nimmt man hier eine Queue?
de was hältst du von Postgres?
fr c'est quoi la différence entre un thread et un processus ?
fr explique-moi comment fonctionne le cache
fr à quoi sert ce middleware ?
fr qu'en penses-tu, on passe à postgres ?
it che differenza c'è tra thread e processo?
it spiegami come funziona la cache
it a cosa serve questo middleware?
it secondo te conviene passare a postgres?
"""

URGENT = """
es tengo la demo en 10 minutos
es se cayó producción, los clientes no pueden pagar
es lo necesito cuanto antes
pt tenho reunião daqui a 15 minutos
pt o site tá fora do ar
pt preciso disso pra ontem
de die Demo ist in 10 Minuten
de der Shop ist down, bitte schnell
de das muss heute noch raus
fr j'ai une démo dans 10 minutes
fr la prod est tombée
fr il me le faut au plus vite
it ho la demo tra 10 minuti
it il sito è giù
it mi serve il prima possibile
"""

TIRED = """
es estoy re cansado, ya no me da la cabeza
es me caigo de sueño
pt tô morrendo de sono
pt estou exausta, não consigo mais pensar
de ich bin echt muede
de ich kann mich nicht mehr konzentrieren
fr je suis crevé
fr j'arrive plus à réfléchir
it sono stanchissimo
it ho il cervello fuso
"""

PLAYFUL = """
es jajaja qué nombre le pusiste
es jeje sos un crack
pt kkkkkk ficou muito engraçado
pt rsrs tô brincando
de haha, du bist ein Held
de kleiner Scherz 😉
fr mdr le nom de la variable
fr je rigole, t'es un génie
it ahahah sei un mito
it scherzavo dai 😜
"""

GLAD = """
es por fin funciona, gracias
es ahora sí, quedó perfecto
es joder, qué bien, ya funciona
pt agora foi, valeu
pt ufa, finalmente funcionou
de endlich läuft es, danke
de sieht jetzt gut aus
fr ça marche enfin, merci
fr nickel, c'est réglé
it finalmente funziona, grazie
it ottimo, ora va
"""

DISPLEASED = """
es no me gusta el diseño
es el filtro no funciona bien
pt não gostei desse layout
de das gefällt mir nicht
de das funktioniert jetzt nicht
fr je n’aime pas ce rendu
fr ça marche pas
it non mi piace questo layout
"""

UNREAD = """
nl het werkt nog steeds niet
nl kun je de knop in de header blauw maken
pl to nadal nie działa
tr hâlâ aynı hatayı alıyorum
id masih error di halaman login
vi vẫn bị lỗi khi chạy
sv det fungerar fortfarande inte
da det virker stadig ikke
cs pořád to nefunguje
ro tot nu merge, am aceeași eroare
fi se ei vieläkään toimi
hu még mindig nem működik
ca encara no funciona, surt el mateix error
"""

SHORT = """
es no funciona
es me rindo
es muchas gracias
pt não funcionou
pt valeu demais
de so nicht
de danke dir
fr merci beaucoup
fr marche pas
it non funziona
it grazie mille
en no change
en same error
en fix css
en do it
en ok
en var names
en come on
en die on errors
"""


@pytest.mark.parametrize("text", sentences(FRUSTRATED))
def test_a_complaint_is_a_setback_and_raises_frustration(text):
    after = state(*AN_ATTEMPT, text)
    assert after.setback >= 0.5
    assert after.frustration > 0.2


@pytest.mark.parametrize("text", sentences(CALM))
def test_calm_work_stays_calm(text):
    read = state(text)
    assert max(read.frustration, read.urgency, read.fatigue, read.playfulness) < 0.2


@pytest.mark.parametrize(
    ("dimension", "text"),
    [
        (dimension, text)
        for dimension, texts in [
            ("curiosity", CURIOUS),
            ("urgency", URGENT),
            ("fatigue", TIRED),
            ("playfulness", PLAYFUL),
        ]
        for text in sentences(texts)
    ],
)
def test_other_moods_are_seen_and_are_not_frustration(dimension, text):
    read = state(text)
    assert getattr(read, dimension) > 0.35
    assert read.frustration < 0.3


@pytest.mark.parametrize("text", sentences(GLAD))
def test_good_news_is_positive(text):
    read = state(text)
    assert read.valence > 0.2
    assert read.frustration < 0.3


@pytest.mark.parametrize("text", sentences(DISPLEASED))
def test_negated_praise_is_negative(text):
    assert state(text).valence < 0


@pytest.mark.parametrize("text", sentences(UNREAD))
def test_a_neighbouring_language_is_not_guessed_at(text):
    assert state(text).confidence == 0.2


@pytest.mark.parametrize(("code", "text"), rows(SHORT + FRUSTRATED.lstrip() + CALM.lstrip()))
def test_the_language_is_recognised(code, text):
    language = Engine().languages.detect(set(tokenize(text)), "en")
    assert language and language.code == code
