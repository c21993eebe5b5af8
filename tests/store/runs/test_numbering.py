from spanpin.runs.numbering import step_numbers


def test_a_model_call_shares_its_number_with_the_first_tool_call_after_it():
    kinds = ["tool", "model", "tool", "tool", "model", "model", "tool"]
    assert list(step_numbers(kinds)) == [1, 2, 2, 3, 4, 5, 5]
