// usage: node screenshot.js PAGE.html PICTURE.png
// Takes the README's picture of the demo's page, with the chain of its worst episode.
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';

const [source, path] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath: '/usr/bin/chromium' });
const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
await page.goto(pathToFileURL(source).href);
await page.waitForSelector('.cause');
await page.screenshot({ path });
await browser.close();
