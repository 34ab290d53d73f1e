// Runs the demo, and saves the README's picture of the dashboard while the tour is at its busiest.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { launchChromium } from './chromium.mjs';

const PICTURE = 'docs/dashboard.png';

function signInLink(demo) {
  return new Promise((resolve, reject) => {
    createInterface(demo.stdout).on('line', (line) => line.includes('/sign-in#') && resolve(line.trim()));
    demo.once('exit', () => reject(new Error('The demo ended before it printed its link.')));
  });
}

const browser = await launchChromium();
const demo = spawn(process.execPath, ['dist/halctl.js', 'up', '--demo'], {
  stdio: ['ignore', 'pipe', 'inherit'],
});
const ended = once(demo, 'exit');
try {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, deviceScaleFactor: 1.5 });
  page.setDefaultTimeout(300_000);
  await page.goto(await signInLink(demo));
  await page.locator('.work .context .meter').nth(1).waitFor();
  await page.screenshot({ path: PICTURE });
  console.log(`Wrote ${PICTURE}.`);
} finally {
  await browser.close();
  demo.kill('SIGINT');
  await ended;
}
