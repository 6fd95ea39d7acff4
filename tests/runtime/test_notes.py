import pytest

from apps.core.errors import InvalidInput
from apps.llm.tasks import embed_stale_rows
from apps.runtime.models import Note
from apps.runtime.notes import note_record, notes_recall


@pytest.fixture
def user_id(people):
    return people["employee"].pk


def write_notes(user_id):
    for text in ["酒店要有健身房", *(f"note number {number}" for number in range(20))]:
        note_record(user_id=user_id, text=text)


def test_notes_are_recalled_by_their_words_until_there_is_an_embedder(user_id):
    write_notes(user_id)

    assert notes_recall(user_id=user_id, query="健身房")[0] == "酒店要有健身房"


def test_the_nearest_note_comes_first_and_only_ones_own(user_id, people, embeddings):
    embeddings.use(64)
    write_notes(user_id)
    note_record(user_id=people["colleague"].pk, text="房身健")

    recalled = notes_recall(user_id=user_id, query="房身健")

    assert (recalled[0], len(recalled), "房身健" in recalled) == ("酒店要有健身房", 8, False)


def test_another_embedder_embeds_again_with_progress_and_vectors_never_mix(user_id, embeddings, capsys):
    embeddings.use(64)
    write_notes(user_id)
    current = embeddings.use(96)
    note_record(user_id=user_id, text="one in the new width")
    assert "酒店要有健身房" in notes_recall(user_id=user_id, query="健身房")

    embed_stale_rows()

    assert {(note.embedder, len(note.embedding)) for note in Note.objects.all()} == {(current.name, 96)}
    assert "Embedded 22 of 22 note rows" in capsys.readouterr().err
    assert notes_recall(user_id=user_id, query="房身健")[0] == "酒店要有健身房"


def test_an_endpoint_that_is_down_loses_no_note_and_sees_no_number(user_id, embeddings):
    embeddings.use(64)
    embeddings.down = True
    assert note_record(user_id=user_id, text="打 13912345678").embedding is None

    embeddings.down = False
    embed_stale_rows()

    assert embeddings.texts[-1] == "打 [•••]"


@pytest.mark.parametrize("text", ["", "长" * 301, "a\0"])
def test_a_bad_note_is_refused(user_id, text):
    with pytest.raises(InvalidInput):
        note_record(user_id=user_id, text=text)
