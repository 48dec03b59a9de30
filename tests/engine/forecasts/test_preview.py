from tests.support import hot

FILES = {
    "child.yaml": hot("""
        parameters: {image: {type: string}}
        resources: {disk: {type: Test::Thing, properties: {image: {get_param: image}}}, fixed: {type: Test::Thing}}
    """)
}
TEMPLATE = hot("""
    parameters: {image: {type: string, default: v1}, count: {type: number, default: 2}}
    resources:
      server: {type: Test::Thing, properties: {uses: {get_resource: disk}}}
      disk: {type: Test::Thing, properties: {image: {get_param: image}}}
      inner: {type: child.yaml, properties: {image: {get_param: image}}}
      row: {type: OS::Heat::ResourceGroup, properties: {count: {get_param: count}, resource_def: {type: Test::Thing}}}
""")


def preview(engine, is_new=False, **parameters):
    source = {"template": TEMPLATE, "files": FILES, "parameters": parameters}
    return {
        "/".join(item["path"]): item["change"]
        for item in engine.client.preview_stack("stack", source, is_new=is_new)["changes"]
    }


def test_a_create_adds_everything_and_does_nothing(engine, cloud):
    names = ["disk", "server", "inner", "inner/disk", "inner/fixed", "row", "row/0", "row/1"]
    assert preview(engine, is_new=True) == dict.fromkeys(names, "added")
    assert (cloud.calls, engine.client.list_stacks()) == ([], [])


def test_an_update(engine, cloud):
    engine.create(TEMPLATE, files=FILES)
    assert set(preview(engine).values()) == {"unchanged"}
    assert preview(engine, image="v2", count=1) == {
        "disk": "replaced",
        "server": "updated",
        "inner": "updated",
        "inner/disk": "replaced",
        "inner/fixed": "unchanged",
        "row": "updated",
        "row/0": "unchanged",
        "row/1": "deleted",
    }
