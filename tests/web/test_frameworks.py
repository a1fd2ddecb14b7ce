"""The component in real Vue and React, with its script loaded before the app and after it."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.support.commands import output_of, run
from tests.support.pages import NODE_MODULES, expect_stones, marks, play
from tictactoe_web import STATIC_FOLDER

pytestmark = pytest.mark.skipif(
    not (NODE_MODULES / "react-dom18").exists(), reason="needs Vue and React: run `npm ci` in web/"
)

# Each app has `show(state)`, and counts the moves that it hears of. One board takes attributes'
# names, and the other takes properties' names.
VUE = """
const state = Vue.reactive({});
const app = Vue.createApp({
  setup: () => ({ state, hear: () => window.heard++ }),
  template: `<template v-if="state.size">
    <tic-tac-toe id="dashed" :auto-play="state.off" :quantum="state.off" :solve="state.off"
      :hint="state.hint" :board-size="state.size" :level="state.level" :token="state.token"
      :record="state.record" @move="hear">{{ state.child }}</tic-tac-toe>
    <tic-tac-toe id="camel" :autoPlay="state.off" :boardSize="state.size" :moveList="state.hint" />
  </template>`,
});
app.config.compilerOptions.isCustomElement = (tag) => tag === "tic-tac-toe";
app.mount("#app");
window.show = (changes) => (Object.assign(state, changes), Vue.nextTick());
"""
REACT = """
const state = {};
const root = ReactDOM.createRoot(document.getElementById("app"));
const hear = () => window.heard++;
const listens = React.version.startsWith("18")
  ? { ref: (element) => element?.addEventListener("move", hear) }
  : { onmove: hear };
const boards = ({ off, hint, size, level, token, record, child }) => React.createElement(
  React.StrictMode, null,
  React.createElement("tic-tac-toe", {
    id: "dashed", "auto-play": off, quantum: off, solve: off, hint, "board-size": size,
    level, token, record, ...listens,
  }, child),
  React.createElement("tic-tac-toe", {
    id: "camel", autoPlay: off, boardSize: size, moveList: hint,
  }),
);
window.show = (changes) =>
  ReactDOM.flushSync(() => root.render(boards(Object.assign(state, changes))));
"""


def source(*paths):
    return "\n".join((NODE_MODULES / path).read_text("utf-8") for path in paths)


def react_19():
    """It ships only as CommonJS."""
    files = {
        "react": "react/cjs/react",
        "scheduler": "scheduler/cjs/scheduler",
        "react-dom": "react-dom/cjs/react-dom",
        "client": "react-dom/cjs/react-dom-client",
    }
    modules = "".join(
        f"((exports) => {{ {source(f'{path}.development.js')} }})(loaded['{name}'] = {{}});"
        for name, path in files.items()
    )
    return f"""const loaded = {{}}, require = (name) => loaded[name], process = {{ env: {{}} }};
    {modules} const React = loaded.react;
    const ReactDOM = {{ ...loaded["react-dom"], ...loaded.client }};"""


APPS = {
    "vue-3": lambda: source("vue/dist/vue.global.js") + VUE,
    "react-18": lambda: (
        source("react18/umd/react.development.js", "react-dom18/umd/react-dom.development.js")
        + REACT
    ),
    "react-19": lambda: react_19() + REACT,
}


@pytest.mark.parametrize("script_comes", ["before", "after"])
@pytest.mark.parametrize("framework", APPS)
def test_an_app_binds_flags_a_token_a_record_and_children(
    page, site, service, framework, script_comes
):
    def load_the_component():
        page.evaluate(f"import('{service.url}/tic-tac-toe.js').then(() => {{}})")

    def show(**changes):
        page.evaluate("(changes) => show(changes)", changes)

    def token_of_a_move(cell):
        with page.expect_request("**/ChooseMove") as request:
            play(board, cell)
        return request.value.headers.get("authorization")

    complaints = []
    page.on("console", lambda m: m.type in ("warning", "error") and complaints.append(m.text))
    (site[0] / "app.html").write_text(
        '<!doctype html><link rel="icon" href="data:,"><div id="app"></div>'
        "<script>heard = 0</script>"
    )
    page.goto(f"{site[1]}/app.html")
    if script_comes == "before":
        load_the_component()
    page.add_script_tag(content=APPS[framework]())
    show(off=False, hint=False, size=4, level=1, token="secret", child="Loading")
    if script_comes == "after":
        load_the_component()

    board, camel = page.locator("#dashed"), page.locator("#camel")
    expect(page.locator(".status")).to_have_text(["Your move, as X."] * 2)
    expect(page.locator(".cell")).to_have_count(32)
    expect(page.locator(".hint, .pause, .moves")).to_have_count(0)
    assert "secret" not in page.locator("#app").inner_html()
    assert token_of_a_move(5) == "Bearer secret"
    expect_stones(board, 2)
    played = marks(board)

    show(hint=True, level=2, token="renewed", child="Ready")
    expect(board.locator(".hint")).to_have_count(1)
    expect(camel.locator(".moves")).to_have_count(1)
    assert (marks(board), page.evaluate("heard")) == (played, 2)
    assert "renewed" not in page.locator("#app").inner_html()
    assert token_of_a_move(played.index(".")) == "Bearer renewed"
    expect_stones(board, 4)

    show(hint=False, token=None, child=None)
    expect(page.locator(".hint, .moves")).to_have_count(0)
    assert token_of_a_move(marks(board).index(".")) is None
    show(record="1. Xb2 Oc3")
    expect(board.locator(".move")).to_contain_text(["Xb2", "Oc3"])
    assert complaints == []


BOARDS = """[
  React.createElement("tic-tac-toe", { key: 1, boardSize: 4, "move-list": true, hint: false }),
  React.createElement("tic-tac-toe", { key: 2 }, "Loading"),
  React.createElement("tic-tac-toe", { key: 3 }, React.createElement("p", null, "Loading")),
]"""


def test_react_19_hydrates_boards_that_are_already_in_play(page, site, service):
    render = f"""const React = require("react");
      process.stdout.write(require("react-dom/server").renderToString({BOARDS}))"""
    markup = output_of("node", "--input-type=commonjs", "-e", render, cwd=NODE_MODULES)
    (site[0] / "app.html").write_text(
        f'<!doctype html><link rel="icon" href="data:,"><div id="app">{markup}</div>'
    )
    complaints = []
    page.on("console", lambda m: m.type in ("warning", "error") and complaints.append(m.text))
    page.goto(f"{site[1]}/app.html")
    page.evaluate(f"import('{service.url}/tic-tac-toe.js').then(() => {{}})")
    play(page, 0)
    expect_stones(page, 2)
    page.add_script_tag(
        content=f"""{react_19()}
        const App = () => (React.useEffect(() => void (window.isHydrated = true)), {BOARDS});
        ReactDOM.hydrateRoot(document.getElementById("app"), React.createElement(App));"""
    )
    page.wait_for_function("window.isHydrated")
    expect(page.locator(".cell")).to_have_count(16 + 9 + 9)
    expect_stones(page, 2)
    assert complaints == []


TYPED_USE = """
import "./static/types/react.js";
import "./static/types/vue.js";
import type { GlobalComponents } from "vue";

const board = document.createElement("tic-tac-toe");
board.boardSize = 15;
board.addEventListener("move", ({ detail }) => detail.cells.length);
board.rule = "caro"; // wrong
board.addEventListener("gameover", ({ detail }) => detail.cells); // wrong
<tic-tac-toe board-size="15" autoPlay={false} token="t" onreview={(e) => e.detail.atn} />;
<tic-tac-toe appearance="wood" />; // wrong
type InVue = InstanceType<GlobalComponents["tic-tac-toe"]>["$props"];
const good: InVue = { "auto-play": false, level: 3, onMove: (e) => e.detail.move };
const bad: InVue = { level: "high" }; // wrong
"""


@pytest.mark.thorough
def test_the_types_take_right_use_and_refuse_wrong_use(tmp_path):
    shutil.copytree(STATIC_FOLDER, tmp_path / "static")
    (tmp_path / "node_modules").symlink_to(NODE_MODULES)
    (tmp_path / "use.tsx").write_text(TYPED_USE)
    options = {"strict": True, "noEmit": True, "jsx": "react-jsx", "types": [], "target": "ES2022"}
    options["moduleResolution"] = "bundler"
    (tmp_path / "tsconfig.json").write_text(
        json.dumps({"compilerOptions": options, "files": ["use.tsx"]})
    )
    output = run(NODE_MODULES / ".bin" / "tsc", cwd=tmp_path).stdout
    refused = set(re.findall(r"^(\S+)\((\d+),", output, re.M))
    lines = enumerate(TYPED_USE.split("\n"), 1)
    assert refused == {("use.tsx", str(n)) for n, line in lines if "// wrong" in line}, output
