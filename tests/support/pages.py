"""Reading and playing a <tic-tac-toe> in the browser."""


def marks(page):
    return "".join(text or "." for text in page.locator(".cell").all_text_contents())


def play(page, cell):
    page.locator(".cell").nth(cell).click()


def wait_for_events(page, count):
    page.wait_for_function(f"events.length >= {count}")
    return page.evaluate("events")


def replay(atn, attributes=""):
    return f'<tic-tac-toe {attributes}><script type="text/atn">{atn}</script></tic-tac-toe>'
