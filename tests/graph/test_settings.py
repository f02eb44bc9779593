import pytest

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.pipeline.settings import PARAMS_TYPES, from_assignments, from_profile, resolve
from roadwitness.pipeline.stages import STAGES


def profile(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "profile.yaml"
    path.write_bytes(text.encode(encoding))
    return from_profile(path)


@pytest.mark.parametrize(
    "text",
    [
        "risk:\n  ros__parameters:\n    width_m: 2.5\n",
        "/**/risk:\r\n  ros__parameters:\r\n    width_m: 2.5\r\n    use_sim_time: true\r\n",
        "roadwitness:\n  risk:\n    ros__parameters:\n      width_m: 2.5\n",
        "/**:\n  ros__parameters:\n    width_m: 2.5\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_spelling_of_a_ros_parameter_file_is_read(tmp_path, text, encoding):
    assert resolve(profile(tmp_path, text, encoding))["risk"].width_m == 2.5


def test_the_command_line_wins_over_the_profile(tmp_path):
    settings = profile(tmp_path, "risk: {ros__parameters: {width_m: 2.5, front_m: 4}}")
    risk = resolve([*settings, *from_assignments(["risk.width_m=2.0"])])["risk"]
    assert (risk.width_m, risk.front_m) == (2.0, 4.0)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("width_m=2", "expected stage.name=value"),
        ("rsk.width_m=2", "Did you mean risk"),
        ("risk.widht_m=2", "Did you mean width_m"),
        ("risk.width_m=wide", "risk.width_m is 'wide'.*number"),
        ("risk.width_m=nan", "finite"),
        ("risk.width_m=180", "less than or equal to 5"),
        ("detector.backend=tpu", "openvino"),
    ],
)
def test_a_bad_assignment_is_named(assignment, message):
    with pytest.raises(InputError, match=message):
        resolve(from_assignments([assignment]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("risk:\n  width_m: 2.5\n", "ros__parameters"),
        ("risk: [1, 2\n", "not valid YAML"),
        ("/**: {ros__parameters: {colour: red}}", "no stage has a parameter colour"),
        ("a: &a {b: *a}", "ros__parameters"),
    ],
)
def test_a_bad_profile_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=f"profile.yaml.*{message}"):
        resolve(profile(tmp_path, text))


def test_every_parameter_is_described_and_every_number_has_a_unit_and_a_range():
    for params_type in PARAMS_TYPES.values():
        for field in params_type.model_fields.values():
            assert field.description
            if type(field.default) in (int, float, type(None)):
                assert "unit" in field.json_schema_extra
                assert len(field.metadata) == 2


def test_stages_are_listed_upstream_first():
    available = set(topics.TOPICS) - {topic for stage in STAGES.values() for topic in stage.outputs}
    for stage in STAGES.values():
        assert {topic for item in stage.inputs for topic in (item.topic, *item.companions)} <= available
        available |= set(stage.outputs)
