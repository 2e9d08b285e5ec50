// Loads a file of trace events into speedscope, in a headless Chromium.
// Usage: node load_in_speedscope.js CHROMIUM FILE DIRECTORY
// It writes speedscope's own model of the file, and a screenshot, into the directory.
const path = require("path");
const { chromium } = require("playwright-core");

async function main(executablePath, file, directory) {
  // The viewer is a local page, so the browser is given no way to look up a host.
  const args = ["--host-resolver-rules=MAP * ~NOTFOUND", "--enable-unsafe-swiftshader"];
  const browser = await chromium.launch({ executablePath, args });

  try {
    const page = await browser.newPage({ viewport: { width: 1400, height: 500 } });

    page.setDefaultTimeout(120000);
    await page.goto("file://" + require.resolve("speedscope/dist/release/index.html"));
    await page.setInputFiles("input[type=file]", file);
    await page.getByText("Left Heavy").waitFor();
    await page.screenshot({ path: path.join(directory, "speedscope.png") });

    const download = page.waitForEvent("download");

    await page.keyboard.press("Control+s");
    await (await download).saveAs(path.join(directory, "speedscope.json"));
  } finally {
    await browser.close();
  }
}

main(...process.argv.slice(2));
