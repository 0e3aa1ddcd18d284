"""Drives headless Chromium and Firefox through Selenium, with background networking off."""

import shutil
from pathlib import Path

from selenium import webdriver
from selenium.common import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

GECKODRIVER = Path(__file__).parents[3] / ".tools/deploy-tools/bin/geckodriver"
PROBE_URL = "data:,own"
"""A test fetches it to see it refused. Firefox may log that only once the next test has begun."""
_IS_IN_SIGHT = """
const box = arguments[0].getClientRects()[0];
const seen = box && document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
return arguments[0].contains(seen);
"""


def start(name, downloads):
    """None if the browser is not installed. With its paths given, Selenium fetches no driver."""
    if name == "chromium":
        binary, driver = shutil.which("chromium"), shutil.which("chromedriver")
        options = webdriver.ChromeOptions()
        for flag in ("headless", "no-sandbox", "disable-background-networking", "disable-sync"):
            options.add_argument(f"--{flag}")
        options.add_argument("--disable-component-update")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        browser, service = webdriver.Chrome, webdriver.ChromeService
    else:
        binary = shutil.which("firefox-esr")
        driver = shutil.which(GECKODRIVER) or shutil.which("geckodriver")
        options = webdriver.FirefoxOptions()
        options.add_argument("-headless")
        options.set_preference("network.dns.disabled", True)
        options.set_preference("network.captive-portal-service.enabled", False)
        options.set_preference("network.connectivity-service.enabled", False)
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", str(downloads))
        browser, service = webdriver.Firefox, webdriver.FirefoxService
    if not (binary and driver):
        return None
    options.binary_location, options.enable_bidi = binary, True
    return browser(options=options, service=service(driver))


class Page:
    """An open report. Each look-up waits until the page agrees, or fails at a deadline."""

    def __init__(self, driver, file, width=1100, height=800):
        self.driver, self.run = driver, driver.execute_script
        viewport = {"width": width, "height": height}
        driver.browsing_context.set_viewport(
            context=driver.current_window_handle, viewport=viewport
        )
        driver.get(file.as_uri())

    def until(self, condition, message=""):
        ignored = (NoSuchElementException, StaleElementReferenceException)
        return WebDriverWait(self.driver, 20, 0.02, ignored).until(lambda _: condition(), message)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector, text=""):
        """The first visible element that holds this text."""
        script = """return [...document.querySelectorAll(arguments[0])].find(
            (each) => each.checkVisibility() && each.textContent.includes(arguments[1]))"""
        return self.until(lambda: self.run(script, selector, text), f"no {selector} with {text!r}")

    def count(self, selector, amount):
        self.until(lambda: len(self.all(selector)) == amount, f"not {amount} of {selector}")

    def in_sight(self, selector, text=""):
        """On the screen, and covered by nothing."""
        self.until(
            lambda: self.run(_IS_IN_SIGHT, self.find(selector, text)), f"{selector} is hidden"
        )

    def click(self, selector, text=""):
        element = self.find(selector, text)
        if not self.run(_IS_IN_SIGHT, element):
            self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def choose(self, name, value):
        Select(self.find(f"select[name={name}]")).select_by_value(value)

    def search(self, text):
        box = self.find("[type=search]")
        box.clear()
        box.send_keys(text)

    def press(self, keys, holding=None):
        chain = ActionChains(self.driver, duration=0)
        if holding:
            chain.key_down(holding).send_keys(keys).key_up(holding).perform()
        else:
            chain.send_keys(keys).perform()

    @property
    def warns_on_leaving(self):
        return self.run("return !dispatchEvent(new Event('beforeunload', {cancelable: true}))")
