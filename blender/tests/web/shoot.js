#!/usr/bin/env node
// Opens the game in $SITE in Chromium, on a level, with the viewer's options for a screenshot.
// Later pictures, FILE.1.png and so on, show what has moved since. A warning of ours, or any error, fails.

const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const { execFileSync } = require("node:child_process");
const { parseArgs } = require("node:util");
const { chromium } = require("playwright-core");

const text = { type: "string" };
const options = { root: text, screenshot: text, size: text };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };
// Bevy's clock goes on by at most a quarter of a second a frame, so this is time enough to fall.
const FRAMES_TO_SETTLE = 90;

function fileOf(url) {
  const name = decodeURIComponent(new URL(url, "http://localhost").pathname);
  if (name === "/assets/level.gltf") return positionals[0];
  if (name.startsWith("/assets/")) return path.join(values.root, name.replace("/assets/", ""));
  return path.join(process.env.SITE, name);
}

const server = http.createServer((request, response) => {
  fs.readFile(fileOf(request.url), (error, bytes) => {
    const type = TYPES[path.extname(request.url)] ?? "application/octet-stream";
    response.writeHead(error ? 404 : 200, { "Content-Type": type }).end(bytes);
  });
});

async function shoot(page, url) {
  page.setDefaultTimeout(500_000);
  const waitFrames = (count) =>
    page.evaluate(async (count) => {
      for (let frame = 0; frame < count; frame++) await new Promise(requestAnimationFrame);
    }, count);

  const level = page.waitForResponse("**/assets/level.gltf");
  await page.goto(url);
  await level;
  await waitFrames(FRAMES_TO_SETTLE);
  await page.screenshot({ path: values.screenshot });
  for (let later = 1; later <= 6; later++) {
    await waitFrames(later);
    await page.screenshot({ path: `${values.screenshot}.${later}.png` });
  }
}

server.listen(0, "127.0.0.1", async () => {
  const executablePath = execFileSync("which", ["chromium"]).toString().trim();
  const browser = await chromium.launch({ executablePath, args: ["--enable-unsafe-swiftshader"] });
  const [width, height] = values.size.split("x").map(Number);
  const page = await browser.newPage({ viewport: { width, height } });
  const log = [];
  page.on("console", (message) => log.push(message.text()));
  // A game that has panicked would be waited for in vain.
  const crash = new Promise((end) => page.on("pageerror", (it) => end(log.push(`ERROR ${it}`))));
  await Promise.race([shoot(page, `http://127.0.0.1:${server.address().port}/index.html`), crash]);
  await browser.close();
  const fails = log.some((line) => /ERROR|panicked|WARN.*(gltf.components|adapters)/.test(line));
  if (fails || process.env.SHOW_LOG) console.error(log.join("\n"));
  process.exit(Number(fails));
});
