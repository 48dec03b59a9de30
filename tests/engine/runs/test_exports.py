import pytest

from heat_like.errors import HeatLikeError
from heat_like.rpc.client import Client
from tests.support import aws, hot

EXPORTER = aws("""
    Parameters: {Town: {Type: String, Default: Ghent, NoEcho: true}}
    Resources: {Box: {Type: OS::Heat::Value, Properties: {value: !Ref Town}}}
    Outputs: {Town: {Value: !GetAtt Box.value, Export: {Name: !Sub '${AWS::Partition}-town'}}}
""")
IMPORTER = aws("""
    Resources: {Copy: {Type: OS::Heat::Value, Properties: {value: !ImportValue aws-town}}}
    Outputs: {Town: {Value: !GetAtt Copy.value}}
""")


@pytest.fixture
def exported(engine):
    engine.create(EXPORTER, name="exporter")
    return engine


def test_an_import_gives_the_value_and_keeps_it_hidden(exported):
    exported.create(IMPORTER)
    assert exported.outputs() == {"Town": "Ghent"}
    assert "Ghent" not in str(exported.events())


@pytest.mark.parametrize("is_nested", [False, True])
def test_an_export_in_use_can_neither_change_nor_go(exported, is_nested):
    client, exporter = exported.client, exported.id
    child = aws("Outputs: {Town: {Value: !ImportValue aws-town}}")
    exported.create(hot("resources: {a: {type: c.yaml}}") if is_nested else IMPORTER, files={"c.yaml": child})
    importer, exported.id = exported.id, exporter
    with pytest.raises(HeatLikeError, match="while the stack stack imports"):
        client.delete_stack("exporter")
    assert exported.update(EXPORTER, parameters={"Town": "Lille"}) == "UPDATE_FAILED"
    exported.id = importer
    exported.update(hot(""))
    exported.id = exporter
    assert exported.delete() == "DELETE_COMPLETE"


def test_a_name_is_exported_once(exported):
    assert exported.create(EXPORTER) == "CREATE_FAILED"
    assert exported.reason() == 'Another stack already exports "aws-town" (template:4)'


def test_another_project_sees_neither_exports_nor_stacks(exported):
    other = Client(exported.transport, "other")
    with pytest.raises(HeatLikeError, match='no stack exports "aws-town"'):
        other.create_stack("stack", {"template": IMPORTER})
    with pytest.raises(HeatLikeError, match="could not be found"):
        other.show_stack(exported.id)
    assert other.list_stacks() == other.list_stacks({"filters": {"id": [exported.id]}}) == []
