// usage: node screenshot.js PAGE.html PICTURE.png
// Takes the README's picture of the demo's page, with the chain of one of its findings.
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';

const [source, path] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath: '/usr/bin/chromium' });
const page = await browser.newPage({ viewport: { width: 1280, height: 600 } });
await page.goto(pathToFileURL(source).href);
await page.click('.finding:has-text("load_cover")');
await page.keyboard.press('y');
await page.focus('#scroller');
await page.mouse.move(0, 0);
await page.screenshot({ path });
await browser.close();
