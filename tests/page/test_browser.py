"""The page in Chromium. The fixture `visit` also fails any page that writes, or asks another origin."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.api.hosts import basic_config, hosting, keystone, keystone_config
from tests.servers import Cluster
from tests.support import REPOSITORY, hot, serving

ONE = hot("resources: {a: {type: OS::Heat::None}}")
TABS = ["Graph", "Resources", "Timeline", "Events", "Outputs", "Failures"]
INNER = hot("""
    resources:
      fine: {type: OS::Heat::Delay, properties: {min_wait: 0.2}}
      broken: {type: Test::Thing, depends_on: fine, properties: {fail: true, label: the disk}}
""")
FAILING = hot("""
    parameters: {password: {type: string, hidden: true, default: hunter2}}
    resources:
      aside: {type: OS::Heat::None}
      first: {type: OS::Heat::Value, properties: {value: {get_param: password}}}
      inner: {type: inner.yaml, depends_on: first}
      last: {type: OS::Heat::None, depends_on: inner}
    outputs:
      plain: {value: text, description: It says little.}
      secret: {value: {get_attr: [first, value]}}
""")


def card(page, path):
    return page.locator(f"[role=treeitem][aria-label^='{path}, ']")


def colour(page, path):
    return card(page, path).locator("> rect").evaluate("one => getComputedStyle(one).stroke")


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def names(page):
    return page.locator("tbody .name")


@pytest.fixture
def failed(engine, cloud):
    assert engine.create(FAILING, files={"inner.yaml": INNER}) == "CREATE_FAILED"


def test_serve_has_the_page_for_each_language(visit, cli, tmp_path):
    examples = {"hello.yaml": "greeting", "subnets.cfn.yaml": "WebRange", "tosca/service.yaml": "folder"}
    for example, name in examples.items():
        assert cli("stack", "create", name, "-t", REPOSITORY / "examples" / example).status == 0
    with serving(tmp_path / "state") as (process, _):
        page = visit(process.stdout.readline().split()[-1])
        for name in examples.values():
            link(page, name).click()
            expect(card(page, name)).to_have_class("card complete")
            page.go_back()
        process.kill()
        expect(page.get_by_role("alert")).to_have_text("The server does not answer. Trying again…")
    assert cli("stack", "delete", "folder", "--yes").status == 0


@pytest.mark.databases("postgresql")
def test_the_api_of_a_cluster_has_the_page(visit, cli, write, tmp_path, database_url):
    with Cluster(tmp_path, database_url) as cluster:
        _, api = cluster.start("engine", "api --port 0")
        assert cli("stack", "create", "s", "-t", write("t.yaml", ONE), "--url", api.name, "--wait").status == 0
        page = visit(api.name.replace("/v1/demo", "/ui/"))
        link(page, "s").click()
        card(page, "a").click()
        expect(page.get_by_role("complementary")).to_contain_text("Physical id")
        link(page, "Timeline").click()
        expect(page.locator(".critical .name")).to_have_text(["a"])


def test_it_works_under_a_prefix_and_in_the_dark(visit, host, engine):
    def below(application):
        def proxy(environ, start_response):
            assert environ["PATH_INFO"].startswith("/heat/")
            return application(environ | {"PATH_INFO": environ["PATH_INFO"].removeprefix("/heat")}, start_response)

        return proxy

    engine.create(ONE)
    page = visit(f"{host(around=below)}/heat/ui")
    expect(names(page)).to_have_text(["stack"])
    for scheme, ground in (("dark", "rgb(20, 22, 26)"), ("light", "rgb(246, 246, 244)")):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("body")).to_have_css("background-color", ground)


def test_a_password_opens_only_what_its_grants_and_the_policy_allow(visit, host, engine, write):
    engine.create(ONE)
    write("policy.yaml", "stacks:graph: role:member")
    url = host(basic_config("ann", grants="ann:lab:member, ann:demo:reader")) + "/ui"
    page = visit(url, user="ann", password="ann-secret")
    expect(page.get_by_text("This project has no stacks")).to_be_visible()
    page.get_by_role("combobox").select_option("demo")
    link(page, "stack").click()
    expect(page.get_by_text("the policy rule stacks:graph does not allow this")).to_be_visible()
    link(page, "Resources").click()
    expect(names(page)).to_have_text(["a"])
    page.get_by_role("combobox").select_option(label="Another…")
    page.keyboard.type("other\n")
    expect(page.get_by_role("heading")).to_have_text("Not allowed")


def test_a_keystone_token_signs_in_and_out(visit, host, engine):
    def sign_in(token):
        page.get_by_label("Keystone token").fill(token)
        page.keyboard.press("Enter")

    engine.create(ONE)
    with hosting(keystone) as identity:
        page = visit(f"{host(keystone_config(identity.url))}/ui#/demo/stack")
        sign_in("reader.demo.expired")
        expect(page.get_by_role("alert")).to_contain_text("Keystone does not accept the token")
        sign_in(" reader.demo ")
        expect(card(page, "a")).to_be_visible()
        page.reload()
        expect(page.locator(".user")).to_have_text("a-reader")
        page.get_by_role("button", name="Sign out").click()
        assert page.evaluate("[sessionStorage.length, localStorage.length, document.cookie]") == [0, 0, ""]
        sign_in("member.other")
        expect(page.get_by_role("heading")).to_have_text("Not allowed")
        link(page, "Back to the stacks").click()
        expect(page.get_by_text("This project has no stacks")).to_be_visible()


def test_times_and_colours_follow_a_running_stack_and_nothing_moves(show, engine, cloud):
    engine.start(
        hot("""
            resources:
              slow: {type: Test::Thing, properties: {slow: true}}
              next: {type: Test::Thing, depends_on: slow, properties: {fail: true}}
        """)
    )
    page = show("stack/timeline")
    expect(page.locator(".timeline li")).to_have_class(["running critical"])
    expect(page.locator("li .took")).not_to_have_text(page.locator("li .took").inner_text())
    link(page, "Graph").click()
    expect(page.locator(".card")).to_have_class(["card waiting", "card running"])
    colours, place = {colour(page, "slow"), colour(page, "next")}, card(page, "next").get_attribute("transform")
    cloud.gate.set()
    expect(page.locator(".card")).to_have_class(["card failed", "card complete"])
    expect(page.get_by_role("status")).to_have_text("Create failed")
    assert len(colours | {colour(page, "slow"), colour(page, "next")}) == 4
    assert card(page, "next").get_attribute("transform") == place


def test_nested_stacks_open(show, failed):
    page = show("stack")
    shown = page.locator(".card .name")
    card(page, "inner").locator(".opener").click()
    expect(card(page, "inner/broken")).to_have_class("card failed")
    around, inside = card(page, "inner").bounding_box(), card(page, "inner/broken").bounding_box()
    for start, length in (("x", "width"), ("y", "height")):
        assert around[start] < inside[start] < inside[start] + inside[length] < around[start] + around[length]
    page.go_back()
    expect(shown).to_have_text(["aside", "first", "inner", "last"])

    box = card(page, "inner").bounding_box()
    page.mouse.move(box["x"] + box["width"] - 20, box["y"] + box["height"] - 10)
    for count in (1, 2):  # as slowly as a hand does, so that the panel moves the graph in between
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.get_by_role("complementary")).to_be_visible()
    expect(shown).to_have_count(6)
    page.keyboard.press("Enter")
    expect(shown).to_have_count(4)

    link(page, "Its stack").click()
    expect(shown).to_have_text(["broken", "fine"])
    expect(page.get_by_role("navigation", name="Place").get_by_role("link")).to_have_text(["Stacks", "stack"])


def test_each_tab_of_a_failed_stack(show, failed):
    page = show()
    expect(page.locator("tbody tr")).to_contain_text(["the cloud refused the disk"])
    link(page, "stack").click()
    card(page, "first").click()
    expect(page.locator(".details pre")).to_have_text(["******"] * 2)

    link(page, "Resources").click()
    page.get_by_role("link", name=re.compile("^Failed")).click()
    expect(names(page)).to_have_text(["inner", "inner/broken"])

    link(page, "Timeline").click()
    expect(page.locator(".timeline .name")).to_have_text(["aside", "first", "inner", "fine", "broken"])
    link(page, "Critical path only").click()
    expect(page.locator(".timeline .name")).to_have_text(["first", "inner", "fine", "broken"])
    _, _, fine, broken = (bar.bounding_box() for bar in page.locator(".span").all())
    assert fine["x"] + fine["width"] <= broken["x"] + 1

    link(page, "Events").click()
    page.get_by_role("searchbox").fill("broken")
    expect(page.locator("tbody .badge")).to_have_text(["Create failed", "Create in progress"])

    link(page, "Outputs").click()
    expect(page.get_by_role("region", name="Outputs").locator("pre")).to_have_text(["text", "******"])
    expect(page.get_by_role("region", name="Parameters").locator("pre").first).to_have_text("******")

    link(page, "Failures").click()
    expect(page.locator(".failure :is(pre, code)")).to_contain_text(["the cloud refused the disk", "inner.yaml:4"])
    link(page, "inner/broken").click()
    expect(card(page, "inner/broken")).to_have_attribute("aria-selected", "true")


def test_users_text_stays_text_and_fits_a_phone(show, engine, cloud):
    name = '"><img src=x onerror=alert(1)>#?%20&+'
    text = f"<script>alert(1)</script>{name}\u202e{'w' * 100}"
    template = {
        "heat_template_version": "wallaby",
        "description": text,
        "parameters": {text: {"type": "string", "default": text}},
        "resources": {name: {"type": "Test::Thing", "properties": {"label": text, "fail": True}}},
        "outputs": {name: {"value": text, "description": text}},
    }
    engine.create(json.dumps(template), options={"tags": [name]})
    page = show(width=360)

    def check(where, expected):
        expect(page.locator(where)).to_contain_text(expected.replace("\u202e", "\\u202e"))
        assert page.locator("main :is(img, script)").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360

    check("tbody", name)
    link(page, "stack").click()
    check(".head > p", text)
    card(page, name).click()
    check(".details", text)
    for tab, where in zip(TABS[1:], ["tbody", ".timeline", "tbody", "[aria-label=Outputs]", ".failure"], strict=True):
        link(page, tab).click()
        expect(link(page, tab)).to_have_attribute("aria-current", "page")
        check(where, name if tab == "Timeline" else text)


def test_a_phone_starts_near_enough_to_read(show, engine):
    chain = {f"r{n}": {"type": "OS::Heat::None", "depends_on": [f"r{n - 1}"] * bool(n)} for n in range(6)}
    engine.create(json.dumps({"heat_template_version": "wallaby", "resources": chain}))
    page = show("stack", width=360)
    expect(card(page, "r0").locator(".name")).to_be_in_viewport()
    expect(card(page, "r5")).not_to_be_in_viewport()
    page.get_by_role("button", name="Fit").click()
    expect(card(page, "r5")).to_be_in_viewport()


def test_a_thousand_resources(show, engine):
    tree = {f"r{n}": {"type": "OS::Heat::None", "depends_on": [f"r{n // 3}"] * bool(n)} for n in range(1000)}
    engine.create(json.dumps({"heat_template_version": "wallaby", "resources": tree}))
    page = show("stack")
    expect(page.locator(".card.complete")).to_have_count(1000)
    expect(page.locator(".edge")).to_have_count(999)

    page.keyboard.press("/")
    page.keyboard.insert_text("r777")
    page.keyboard.press("Enter")
    chosen = page.locator(".card[aria-selected=true] .name")
    expect(chosen).to_have_text("r777")
    expect(chosen).to_be_in_viewport()
    assert chosen.bounding_box()["height"] > 9
    page.keyboard.press("ArrowDown")
    expect(chosen).not_to_have_text("r777")

    # Choosing resources has not read the graph again.
    asked = page.evaluate("performance.getEntriesByType('resource').map(one => one.name)")
    assert sum("/data/graph?" in url for url in asked) == 1

    for tab, rows in (("Resources", "tbody tr"), ("Timeline", ".timeline li")):
        page.locator(".tabs").get_by_text(tab).click()
        expect(page.locator(rows)).to_have_count(100)
        page.locator(".pager").get_by_text("Next").click()
        expect(page.locator(".pager")).to_contain_text("101\u2013200 of 1000")
