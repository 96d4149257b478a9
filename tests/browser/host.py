"""A page that speaks MCP Apps, as an app that draws cards does."""

from pathlib import Path


class Host:
    def __init__(self, page, app):
        self.page, self.app, self.failures = page, app, 0
        self.card = page.frame_locator("iframe")
        page.expose_function("askServer", self._call_tool)
        page.goto(Path(__file__).with_name("host.html").as_uri())

    def _call_tool(self, params):
        if self.failures and not params["arguments"].get("fetch"):
            self.failures -= 1
            return {"error": {"code": -32603, "message": "The connection was lost."}}
        return {"result": self.app.on_the_wire(params["name"], **params["arguments"])}

    def show(self, tool, *, theme="light", tells=True, **arguments):
        (listed,) = (each for each in self.app.ask("list_tools").tools if each.name == tool)
        (resource,) = self.app.ask("read_resource", listed.meta["ui"]["resourceUri"]).contents
        text_only = {"content": self.app.on_the_wire(tool, **arguments)["content"]}  # All that some hosts pass on.
        self.page.evaluate("(args) => show(...args)", [resource.text, arguments if tells else None, text_only, theme])

    def item(self, number):
        return self.card.locator("article").filter(has_text=f"#{number} ·")

    def tap(self, number, label):
        self.item(number).get_by_role("button", name=label, exact=True).click()

    def heard(self, method):
        return [message for message in self.page.evaluate("heard") if message.get("method") == method]
