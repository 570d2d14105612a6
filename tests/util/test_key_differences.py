from hypothesis import given
from hypothesis import strategies as st

from rocstack.util.keys import differences, key_of

values = st.recursive(
    st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3)
    ),
    max_leaves=8,
)


@given(st.dictionaries(st.text(), values))
def test_the_order_of_a_mapping_is_no_part_of_its_key(inputs):
    assert key_of(inputs) == key_of(dict(reversed(inputs.items())))


@given(values, values)
def test_keys_differ_exactly_when_there_is_a_reason_to_show(old, new):
    assert (key_of(old) != key_of(new)) == (old != new) == bool(list(differences(old, new)))


def test_a_reason_names_the_input_and_both_values():
    old = {"package": {"cmake": "3.1", "xxd": "9"}, "step": ["cmake", "-DA=1"]}
    new = {"package": {"cmake": "3.2"}, "step": ["cmake", "-DA=2"]}
    assert list(differences(old, new)) == [
        "package cmake: 3.1 -> 3.2",
        "package xxd: removed",
        "step: -DA=1 -> -DA=2",
    ]
