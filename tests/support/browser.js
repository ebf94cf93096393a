// A browser, offline, for browser.py: one JSON request a line in, and one reply a line out.
import { createInterface } from 'node:readline';
import { chromium, firefox } from 'playwright-core';

const executablePath = process.argv[2];
const isFirefox = executablePath.includes('firefox');
// This channel drives an ordinary Firefox, through WebDriver BiDi.
const browser = await (isFirefox
  ? firefox.launch({ executablePath, channel: 'moz-firefox',
    firefoxUserPrefs: { 'network.dns.disabled': true } })
  : chromium.launch({ executablePath, args: ['--disable-gpu'] }));
let page;
/** What no page may do: log, throw, ask for anything but itself, or open a dialog. */
let faults = [];

/** A tab costs a process, so it is kept for as long as these stay the same. */
let settings = '';

async function openTab(options, setup) {
  await page?.close();
  page = await browser.newPage({ offline: !isFirefox, ...options });
  page.setDefaultTimeout(120_000);
  page.on('console', (message) => faults.push(`${message.type()}: ${message.text()}`));
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('dialog', (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on('request', (request) => request.isNavigationRequest() || faults.push(request.url()));
  if (setup) await page.addInitScript(setup);
}

const commands = {
  async open(url, options, setup) {
    const wanted = JSON.stringify([options, setup]);
    // Going to the address that a tab has would not load it anew.
    const isShown = page?.url().split('#')[0] === url.split('#')[0];
    if (wanted !== settings) await openTab(options, setup);
    else if (isShown) await page.goto('about:blank');
    settings = wanted;
    await page.goto(url);
    await page.waitForSelector('#status:text("Opening")', { state: 'detached' });
  },

  /** `path` leads from the page to a method, as in `mouse.move`. */
  call(path, ...args) {
    const names = path.split('.');
    const method = names.pop();
    return names.reduce((owner, name) => owner[name], page)[method](...args);
  },

  takeFaults() {
    const taken = faults;
    faults = [];
    return taken;
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [command, ...args] = JSON.parse(line);
  try {
    console.log(JSON.stringify({ result: await commands[command](...args) ?? null }));
  } catch (error) {
    console.log(JSON.stringify({ error: [error.message, ...faults].join('\n') }));
  }
}
await browser.close();
