import pytest

from tieflow_state.errors import BadInput
from tieflow_stream.reading import TIME, ReadOptions, Role, read_friends, read_table, read_venues

PAIRS = [{"a": "1", "b": "2"}, {"a": "1", "b": "03"}]
CALLS = [
    Role("sender", aliases=("from",)),
    Role("receiver", aliases=("to",)),
    TIME,
    Role("weight", "number", required=False),
]


@pytest.mark.parametrize(
    "text",
    [
        "1,2\n1,03\n",
        "\ufeff1,2\r\n1,03\r\n",
        "1 2\n1  03\n",
        "sep=;\n1;2\n1;03\n",
        "My friends,\n,\n1,2\n1,03\n",
        "uid\tfid\n1\t2\n1\t03\n",
        "user_b,user_a,since\n2,1,2020\n03,1,2021\n",
        "who;knows\n1;2\n1;03\n",
        "# Undirected graph\n# Nodes: 3 Edges: 2\n1\t2\n1\t03\n",
        "# Undirected graph\n# FromNodeId\tToNodeId\n1\t2\n1\t03\n",
        "user,friend\n1,2\nuser,friend\n1,03\n",
        '{"source": 1, "target": 2}\n{"source": 1, "target": "03"}\n',
    ],
)
def test_a_friend_list_is_read_with_or_without_a_header(text, save):
    assert read_friends(save(text)).to_pylist() == PAIRS


@pytest.mark.parametrize(
    "text", ["ann,bob\ncy,dee\n", "a,b\nb,c\n", "user1,user2\nuser2,user3\n", "u1,u2\nu3,u4\n"]
)
def test_a_first_pair_of_words_is_not_taken_for_a_header(text, save):
    assert read_friends(save(text)).num_rows == 2


def test_a_check_in_file_is_not_taken_for_a_friend_list(save):
    with pytest.raises(BadInput, match="--columns"):
        read_friends(save("1,2,1706724000\n"))


def test_a_bad_row_in_a_small_table_is_an_error_unless_it_is_kept(save, tmp_path):
    path = save("1,2\n3\n1,03\n")
    with pytest.raises(BadInput, match="line 2: expected 2 cells"):
        read_friends(path)
    assert read_friends(path, ReadOptions(rejects=tmp_path / "rejects.csv")).to_pylist() == PAIRS


@pytest.mark.parametrize(
    "text",
    [
        'vid\tname\tlat\tlon\n7\t"Joe\'s" bar\t1.5\t2.5\n',
        '7\t"Joe\'s" bar\t1.5\t2.5\n',
        'id;Longitude;Latitude;Name\n7;2,5;1,5;"""Joe\'s"" bar"\n',
    ],
)
def test_a_venue_list_is_read(text, save):
    assert read_venues(save(text)).to_pylist() == [
        {"place": "7", "name": '"Joe\'s" bar', "lat": 1.5, "lon": 2.5}
    ]


def test_quotes_in_unquoted_tab_separated_text_swallow_no_row(save):
    venues = read_venues(save('place\tname\n1\t"The Hole\n2\tBar\n3\tRecords 12"\n'))
    assert venues["name"].to_pylist() == ['"The Hole', "Bar", 'Records 12"']


def test_a_venue_at_an_impossible_position_is_an_error(save):
    with pytest.raises(BadInput, match="line 3: lat and lon"):
        read_venues(save("place,lat,lon\n1,1.5,2.5\n2,120.5,2.5\n"))


@pytest.mark.parametrize("text", ["To;From;Time;Weight\nb;a;1706724000;0,5\n", "a,b,2024-01-31T18:00Z,0.5\n"])
def test_any_table_is_read_by_declaring_its_roles(text, save):
    (row,) = read_table(save(text), CALLS).to_pylist()
    assert (row["sender"], row["receiver"], row["time"].timestamp(), row["weight"]) == (
        "a",
        "b",
        1706724000,
        0.5,
    )


def test_a_comma_that_may_group_thousands_is_not_taken_for_a_decimal_comma(save):
    with pytest.raises(BadInput, match="weight is not a number"):
        read_table(save('from,to,time,weight\na,b,1706724000,"1,500"\n'), CALLS)


def test_a_table_with_no_rows_still_has_its_columns(save):
    assert read_friends(save("user_a,user_b\n")).column_names == read_friends([]).column_names == ["a", "b"]


def test_a_point_among_decimal_commas_is_not_guessed_at(tmp_path):
    (path := tmp_path / "calls.csv").write_text(
        "from;to;time;weight\na;b;2024-05-01;0,5\nb;a;2024-05-01;1.200\n"
    )
    with pytest.raises(BadInput, match="may mark thousands"):
        read_table(path, CALLS)
