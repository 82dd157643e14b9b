from loopctl.source.memory import remembered


def reads_of(texts, room, **options):
    reads = []
    read = remembered(room, str, **options)(reads.append)
    for text in texts:
        read(text)
    return reads


def test_the_text_that_was_not_asked_for_longest_is_forgotten():
    assert reads_of("abacab", 2) == list("abcb")


def test_room_can_be_counted_in_characters():
    texts = ["aa", "too long", "too long", "aa", "bbbb", "aa"]
    assert reads_of(texts, 5, by_length=True) == ["aa", "too long", "too long", "bbbb", "aa"]
