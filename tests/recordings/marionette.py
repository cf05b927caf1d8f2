# SPDX-License-Identifier: GPL-2.0
"""
Selenium's commands, sent straight to Firefox, since Debian 12 has no geckodriver. Firefox's own
protocol, Marionette, has WebDriver's commands under other names, as JSON after its length.
"""

import json
import socket
import time

from selenium.common.exceptions import NoSuchElementException, WebDriverException
from selenium.webdriver.remote.command import Command

# Any other command has Selenium's name for it, with a capital.
NAMES = {
    Command.GET: "Navigate", Command.GO_BACK: "Back", Command.GET_CURRENT_URL: "GetCurrentURL",
    Command.W3C_EXECUTE_SCRIPT: "ExecuteScript", Command.W3C_ACTIONS: "PerformActions",
    Command.W3C_EXECUTE_SCRIPT_ASYNC: "ExecuteAsyncScript", Command.CLICK_ELEMENT: "ElementClick",
    Command.CLEAR_ELEMENT: "ElementClear", Command.SEND_KEYS_TO_ELEMENT: "ElementSendKeys",
    Command.FIND_CHILD_ELEMENT: "FindElement", Command.FIND_CHILD_ELEMENTS: "FindElements",
    Command.W3C_GET_ACTIVE_ELEMENT: "GetActiveElement", Command.SCREENSHOT: "TakeScreenshot",
    Command.GET_ELEMENT_VALUE_OF_CSS_PROPERTY: "GetElementCSSValue",
}
PATIENCE_SECONDS = 300


class Marionette:
    def __init__(self, process, profile):
        """Firefox chooses a free port, and writes it into its profile."""
        port, deadline = profile / "MarionetteActivePort", time.monotonic() + PATIENCE_SECONDS
        while not (port.exists() and port.read_text()):
            assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
            time.sleep(0.05)
        self.stream = socket.create_connection(
            ("127.0.0.1", int(port.read_text())), PATIENCE_SECONDS).makefile("rwb")
        assert self.receive()["marionetteProtocol"] == 3

    def receive(self):
        length = b""
        while (byte := self.stream.read(1)).isdigit():
            length += byte
        assert byte == b":", "Firefox has gone"
        return json.loads(self.stream.read(int(length)))

    def send(self, name, parameters):
        message = json.dumps([0, 0, name, parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            absent = error["error"] == "no such element"
            raise (NoSuchElementException if absent else WebDriverException)(error["message"])
        return result["value"] if isinstance(result, dict) and [*result] == ["value"] else result

    def execute(self, command, parameters):
        """This is all that Selenium asks of a connection."""
        if command == Command.NEW_SESSION:
            parameters = {}
        if command in (Command.FIND_CHILD_ELEMENT, Command.FIND_CHILD_ELEMENTS):
            parameters["element"] = parameters["id"]
        name = NAMES.get(command, command[0].upper() + command[1:])
        return {"value": self.send(f"WebDriver:{name}", parameters)}
