"""Russian, Ukrainian, Chinese and Japanese. All sentences are model-written."""

import pytest

from sentiment_engine import Engine, Message
from tests.support.reading import AN_ATTEMPT, evidence, rows, sentences, state

FRUSTRATED = """
ru всё равно не работает
ru опять не работает, сколько можно
ru ошибка никуда не делась
ru после перезапуска та же самая ошибка
ru я же просил не трогать конфиг
ru зачем ты удалил мои тесты
ru ты снова всё сломал
ru ничего не поменялось, кнопка слева
ru список по-прежнему пустой
ru ну отлично, теперь и логин не открывается
ru третий раз одно и то же
ru нет, ты меня не понял
ru ты издеваешься?
ru хватит выдумывать методы которых нет
ru вернул как было и всё равно белый экран
ru картинки так и не появились
ru договаривались же без tailwind
uk досі не працює
uk знову та сама помилка
uk я ж казав не чіпати базу
uk нащо ти видалив мої тести
uk нічого не змінилося
uk всьо равно не робить
uk ти знущаєшся?
uk шо за фігня, опять падає
uk помилка залишилась
uk ну чудово, тепер і логін не відкривається
uk скільки разів повторювати
uk список все ще порожній
uk ти читаєш що я пишу?
zh 还是不行
zh 改完之后页面依然是空白的
zh 怎么又报错了
zh 我都说了不要动配置文件
zh 你为什么把我的测试删了
zh 没有任何变化
zh 這個問題還是沒有解決
zh 你到底有沒有看我的需求
zh 越改越乱
zh 都第三次了，能不能认真点
zh 你理解错了，我说的是侧边栏
zh 真棒，现在登录也挂了
zh 跟剛才一樣
zh 卧槽又崩了
zh 修了一个又坏一个
ja まだ直っていません
ja やっぱり動かないです
ja また同じエラーが出ました
ja 設定は触らないでって言ったよね
ja なんで勝手にテストを消したの
ja 何も変わってない
ja いい加減にして
ja そうじゃなくて、サイドバーの話です
ja 相変わらず画面が真っ白です
ja 先ほども伝えましたが、型は変えないでください
ja これで3回目なんだけど
ja まだ音が出ない
ja なおってないよ
ja ボタンがずれたままです
ja ログはさっき貼りましたよね
"""
CALM = """
ru добавь обработку ошибок в загрузчик
ru если снова упадёт, запиши это в лог
ru запусти тесты снова
ru сделай то же самое для второй таблицы
ru старый адрес по-прежнему работает
ru при сохранении возникает ошибка 500
ru останови зависший процесс и удали временные файлы
ru хватит ли памяти для такого индекса
ru нарисуй чертёж и добавь ещё одну кнопку
ru теперь сделай пустой шаблон
ru ты не мог бы обновить документацию
ru коллега написал, что всё это полный бред
ru я уже написал тесты, запусти их
ru отлично теперь не забудь про тесты
uk додай обробку помилок у завантажувач
uk якщо знову впаде, запиши це в лог
uk зроби те саме для другої таблиці
uk під час збереження виникає помилка 500
uk стара адреса досі працює
uk зроби новий клас для користувача
uk додай ще одну кнопку
uk перевір що відбувається в логах
zh 给上传功能添加错误处理
zh 用列表还是用字典
zh 如果还是失败就写入日志
zh 把垃圾回收的参数调大一点
zh 保存的时候出现500错误
zh 页面滚动到底部时加载更多
zh 請把操作按鈕靠右對齊
zh 还是用原来的方案吧
zh 不错，继续下一步
zh 是前端的问题还是后端的问题？
zh 你没有权限的话告诉我
zh 不要再用旧的接口，统一改成新的
zh 把别的字段也加上
zh 通过接口获取用户列表
zh 你这个菜单再加两项
ja アップロードにエラーハンドリングを追加してください
ja 動かない場合はログに出力して
ja 保存すると500エラーが出ます
ja また、ヘッダーの色も変更してください
ja カスタムフックにフォーカスの処理を移して
ja リンクをクリックしたらゴミ箱に移動する
ja お疲れさまです、続きをお願いします
ja この関数は何をしているの？
ja 件数にかかわらず全部表示して
ja 同じように一覧画面も作って
ja 追加したばかりのテストを実行して
ja もう使わないので削除して
ja さっき書いたコードにコメントを足して
"""
CURIOUS = """
ru а почему здесь очередь, а не обычный список
ru объясни, как устроен этот кэш
ru в чём разница между потоком и процессом?
ru интересно, что будет если убрать индекс
ru в чем разница между map и flatMap
uk поясни, як працює цей кеш
uk яка різниця між потоком і процесом?
uk цікаво, чому тут саме черга
zh 这个缓存是怎么工作的？
zh 线程和进程有什么区别
zh 我很好奇為什麼這裡要用佇列
zh 先别写代码，你觉得哪种方案更好
ja このキャッシュの仕組みを教えてください
ja スレッドとプロセスの違いは何ですか
ja なぜここでキューを使うのか気になります
ja どっちの方がいいと思う？
"""
URGENT = """
ru срочно, прод лежит
ru демо через 10 минут, нужен любой вариант
uk терміново, клієнти не можуть оплатити
uk реліз через пів години
zh 线上服务挂了，赶紧看看
zh 還有十分鐘就要演示了
ja 至急お願いします、本番が落ちています
ja あと10分でデモが始まります
"""
TIRED = """
ru я так устал, глаза слипаются
ru голова уже не варит
uk я дуже втомилась, очі злипаються
uk голова вже не варить
zh 好困，脑子转不动了
zh 累死了，明天再說
ja もう眠いので今日はここまでにします
ja 頭が回らない
"""
PLAYFUL = """
ru ахахах ну ты волшебник
ru шучу, оставь как есть
uk хахаха ти чарівник
uk жартую, залиш як є
zh 哈哈哈这个变量名笑死我了
zh 開玩笑的啦
ja その変数名は草www
ja なんちゃって（笑）
"""
GLAD = """
ru наконец-то заработало, спасибо
ru теперь всё работает
uk нарешті запрацювало, дякую
uk тепер все працює
zh 终于可以了，谢谢
zh 現在正常了
ja やっと動きました、ありがとう
ja 直りました
"""
UNREAD = [
    "Все още не работи, защо пак има грешка в този файл",
    "Још увек не ради, зашто је опет иста грешка",
    "아직도 안 돼요 왜 또 같은 오류가 나요",
    "هنوز کار نمی‌کند و دوباره همان خطا را می‌دهد",
    "यह अभी भी काम नहीं कर रहा है",
    "ยังใช้งานไม่ได้เหมือนเดิม",
]


@pytest.mark.parametrize("text", sentences(FRUSTRATED))
def test_a_complaint_is_a_setback_and_raises_frustration(text):
    after = state(*AN_ATTEMPT, text)
    assert after.setback >= 0.5
    assert after.frustration > 0.2


@pytest.mark.parametrize("text", sentences(CALM))
def test_requests_and_plain_reports_stay_calm(text):
    read = state(text)
    assert max(read.frustration, read.urgency, read.fatigue, read.playfulness) < 0.2


@pytest.mark.parametrize(
    ("dimension", "text"),
    [
        (dimension, text)
        for dimension, table in [
            ("curiosity", CURIOUS),
            ("urgency", URGENT),
            ("fatigue", TIRED),
            ("playfulness", PLAYFUL),
        ]
        for text in sentences(table)
    ],
)
def test_other_moods_are_heard(dimension, text):
    read = state(text)
    assert getattr(read, dimension) > 0.35
    assert read.frustration < 0.3


@pytest.mark.parametrize("text", sentences(GLAD))
def test_good_news_is_positive(text):
    read = state(text)
    assert read.valence > 0.15
    assert read.frustration < 0.15


@pytest.mark.parametrize(
    ("code", "text"), rows(FRUSTRATED, CALM, CURIOUS, URGENT, TIRED, PLAYFUL, GLAD)
)
def test_neighbouring_languages_are_told_apart(code, text):
    window = Engine().window()
    window.push(Message("user", text))
    assert (window.last_turn, window.snapshot()["language"]) == ("read", code)


@pytest.mark.parametrize(
    "text", ["请给订单列表加上按日期筛选的功能", "注文一覧に日付で絞り込む機能を追加してください"]
)
def test_text_without_spaces_is_not_terse(text):
    assert "short_message" not in evidence(state(text), "terseness")


@pytest.mark.parametrize("text", UNREAD)
def test_an_unread_language_gives_low_confidence(text):
    assert state(text).confidence == 0.2
