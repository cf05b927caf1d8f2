# SPDX-License-Identifier: GPL-2.0
"""Headless Chromium and Firefox, through Selenium. Each has what WebDriver lacks in its own way."""

import base64
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from marionette import Marionette

A4 = (21.0, 29.7)  # in cm


class Chromium:
    FLAGS = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
             "--disable-background-networking", "--disable-component-update",
             "--window-size=1300,2000")

    def __init__(self, stack):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        # As root, it does not start with its sandbox.
        for flag in self.FLAGS + ("--no-sandbox",) * (os.geteuid() == 0):
            options.add_argument(flag)
        self.driver = stack.enter_context(
            webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options))
        self.send = self.driver.execute_cdp_cmd

    def emulate(self, width, height, phone, theme):
        self.send("Emulation.setDeviceMetricsOverride",
                  {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": phone})
        self.send("Emulation.setTouchEmulationEnabled", {"enabled": phone})
        self.send("Emulation.setEmulatedMedia",
                  {"features": [{"name": "prefers-color-scheme", "value": theme}]})

    def take_faults(self):
        """What the page has put on the console since the last call."""
        return self.driver.get_log("browser")

    def pdf(self):
        paper = {"paperWidth": A4[0] / 2.54, "paperHeight": A4[1] / 2.54}
        return base64.b64decode(self.send("Page.printToPDF", paper)["data"])


class Firefox:
    # It needs no network, so it gets no names resolved, no updates and no telemetry.
    PREFERENCES = {
        "marionette.port": "0", "network.dns.disabled": "true", "network.proxy.type": "0",
        "network.captive-portal-service.enabled": "false", "app.normandy.enabled": "false",
        "network.connectivity-service.enabled": "false", "extensions.update.enabled": "false",
        "app.update.disabledForTesting": "true", "toolkit.telemetry.enabled": "false",
        "datareporting.policy.dataSubmissionEnabled": "false", "dom.push.enabled": "false",
        "datareporting.healthreport.uploadEnabled": "false",
        "browser.safebrowsing.update.enabled": "false", "general.smoothScroll": "false",
    }

    def __init__(self, stack):
        profile = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="iolat-firefox.")))
        (profile / "user.js").write_text("".join(
            f'user_pref("{name}", {value});\n' for name, value in self.PREFERENCES.items()))
        process = stack.enter_context(subprocess.Popen(
            ["firefox-esr", "--headless", "--no-remote", "--profile", profile, "--marionette",
             "--remote-allow-system-access"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
            env={"PATH": os.environ["PATH"], "HOME": profile, "MOZ_CRASHREPORTER_DISABLE": "1",
                 "MOZ_HEADLESS_WIDTH": "1400", "MOZ_HEADLESS_HEIGHT": "2200"}))
        stack.callback(process.terminate)
        self.marionette = Marionette(process, profile)
        self.driver = webdriver.Remote(self.marionette, options=webdriver.FirefoxOptions())
        self.driver.file_detector = webdriver.remote.file_detector.UselessFileDetector()

    def run_in_window(self, script, *args):
        """Run a script in the browser's own window, and not in the page."""
        self.marionette.send("Marionette:SetContext", {"value": "chrome"})
        try:
            return self.driver.execute_script(script, *args)
        finally:
            self.marionette.send("Marionette:SetContext", {"value": "content"})

    def emulate(self, width, height, phone, theme):
        """No window can be as narrow as a phone, so this sizes the tab within it."""
        self.run_in_window(
            "const [width, height, theme] = arguments, tab = gBrowser.selectedBrowser;"
            "tab.style.cssText = `width: ${width}px; height: ${height}px; min-width: 0`;"
            "tab.browsingContext.prefersColorSchemeOverride = theme", width, height, theme)

    def take_faults(self):
        return self.run_in_window(
            "const all = Services.console.getMessageArray(); Services.console.reset();"
            "return all.filter((each) => each instanceof Ci.nsIScriptError &&"
            " each.sourceName.startsWith('file:')).map((each) => each.message)")

    def pdf(self):
        paper = {"page": {"width": A4[0], "height": A4[1]}}
        return base64.b64decode(self.marionette.send("WebDriver:Print", paper))


BROWSERS = {"chromium": Chromium, "firefox": Firefox}
