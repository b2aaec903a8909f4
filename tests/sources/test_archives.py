import os
import tarfile
import zipfile
from pathlib import Path

import pytest

KINDS = ("tar", "tar.gz", "zip")


@pytest.mark.parametrize("kind", KINDS)
def test_gives_a_folders_rows(photos, pictures, pack, rows, encode, astronaut, kind):
    pictures["e.mp4"] = encode(photos / "e.mp4", [astronaut] * 3).read_bytes()
    pack(f"s.{kind}", pictures | {"a.json": b"{}", "__MACOSX/a.jpg": b"", "._a.jpg": b""})
    expected = rows("photos")
    expected["source"] = expected.source.str.replace("photos", f"s.{kind}")
    assert rows(f"s.{kind}").to_csv() == expected.to_csv()


def test_one_in_a_folder_stays_shut(pictures, pack, rows):
    expected = rows("photos")
    pack("photos/s.tar", pictures)
    assert rows("photos").equals(expected)


@pytest.mark.parametrize("kind", [*KINDS, "parquet"])
def test_a_cut_anywhere_costs_one_error_row(pictures, pack, rows, kind):
    members = {f"{index}.jpg": pictures["a.jpg"] for index in range(3)}
    content = (file := pack(f"s.{kind}", members)).read_bytes()
    whole = rows(file, status=0)
    second_header = 512 + -(-len(pictures["a.jpg"]) // 512) * 512
    for end in 0, 100, second_header, second_header + 9, len(content) // 2, len(content) * 4 // 5:
        file.write_bytes(content[: min(end, len(content) - 1)])
        table = rows(file, "photos/a.jpg")
        assert list(table.error != "") == [False] * (len(table) - 2) + [True, False]
        assert "cut short" in table.error.iloc[-2]
        assert table[:-2].equals(whole[: len(table) - 2])
    assert len(table) == (4 if "tar" in kind else 2)  # the others keep their index at the end


def test_an_oversized_tar_member_is_refused_from_its_header(pictures, pack, rows):
    (entry := tarfile.TarInfo("huge.jpg")).size = 3 << 30
    with open("s.tar", "wb") as file:
        file.write(entry.tobuf())
        file.seek(entry.size, os.SEEK_CUR)
        file.write(pack("rest.tar", {"a.jpg": pictures["a.jpg"]}).read_bytes())
    assert list(rows("s.tar").error) == ["its 3.0 GiB are more than the limit of 1 GiB", ""]


def test_an_oversized_zip_member_is_refused_from_its_header(pictures, rows):
    with zipfile.ZipFile("s.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("huge.jpg", pictures["a.jpg"])
        archive.writestr("zeros.jpg", bytes(40 << 20))
        archive.writestr("a.jpg", pictures["a.jpg"])
        archive.getinfo("huge.jpg").file_size = 3 << 30
    huge, zeros, sound = rows("s.zip").error
    assert "limit of 1 GiB" in huge and "not a picture" in zeros and not sound


def test_a_link_is_not_followed(pictures, rows):
    os.symlink("photos/a.jpg", "link.jpg")
    with tarfile.open("s.tar", "w") as archive:
        archive.add("link.jpg")
    assert "a link" in rows("s.tar").error[0]


@pytest.mark.parametrize("command", ["blur", "crop"])
@pytest.mark.parametrize("kind", ["tar", "zip"])
@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_every_member_has_its_own_output_inside_the_folder(pictures, pack, facekit, kind, command):
    names = "../../up.jpg", f"{os.getcwd()}/root.jpg", "..\\..\\back.jpg", "a.jpg", "a.jpg"
    pack(f"s.{kind}", [(name, pictures["a.jpg"]) for name in names])
    before = set(Path().rglob("*.*"))
    facekit(command, f"s.{kind}", "-o", "deep/out", status=0)
    made = [file for file in set(Path().rglob("*.jpg")) - before if file.is_file()]
    assert len(made) == len(names)
    assert all(file.is_relative_to(f"deep/out/s.{kind}") for file in made)


@pytest.mark.parametrize("kind", ["tar", "parquet"])
@pytest.mark.parametrize("files", [1, 3])
def test_shards_put_together_are_a_plain_run(pictures, pack, rows, kind, files):
    sound = dict.fromkeys(("0.jpg", "1.jpg", "2.jpg"), pictures["a.jpg"])
    names = [pack(f"{index}.{kind}", sound) for index in range(files)]
    first, second = (rows(*names, "--shard", f"{index}/2", status=0) for index in range(2))
    whole = rows(*names, status=0)
    assert sorted([*first.values.tolist(), *second.values.tolist()]) == whole.values.tolist()
    assert list(second.source.str[0]) == (["0"] if files == 1 else ["1"] * 3)


@pytest.mark.parametrize("kind", [*KINDS, "parquet"])
def test_resumes_from_any_row(pictures, pack, facekit, kind):
    cut = pack("cut.tar", pictures)
    cut.write_bytes(cut.read_bytes()[:100_000])
    call = "analyze", cut, pack(f"s.{kind}", pictures), "photos/a.jpg", "-o", "t.csv", "--resume"
    facekit(*call)
    lines = Path("t.csv").read_bytes().splitlines(keepends=True)
    for count in range(1, len(lines) + 1):
        Path("t.csv").write_bytes(b"".join(lines[:count]))
        facekit(*call)
        assert Path("t.csv").read_bytes() == b"".join(lines)


def test_resuming_notices_a_changed_archive(pictures, pack, facekit, rows):
    call = "analyze", pack("s.tar", pictures), "-o", "t.csv", "--resume"
    facekit(*call)
    pack("s.tar", pictures | {"a.jpg": pictures["b.PNG"]})
    facekit(*call)
    assert Path("t.csv").read_text() == facekit("analyze", "s.tar", "-o", "-").stdout
