import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';

export const DESKTOP = { width: 1360, height: 860 };
export const PHONE = { width: 375, height: 740 };

/** A refusal by the API, and a header that only takes effect over HTTPS or on loopback. */
const EXPECTED = /^(Failed to load resource|The Cross-Origin-Opener-Policy header has been ignored)/;

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

/** A page in a browser profile of its own. */
export class Tab {
  /** What must never happen: a script's error, a breach of the policy, a dialog, a request to another host. */
  readonly mishaps: string[] = [];
  loads = 0;

  private constructor(
    readonly page: Page,
    private readonly url: string,
  ) {
    page.setDefaultTimeout(45_000);
    page.on('load', () => this.loads++);
    page.on('pageerror', (error) => this.mishaps.push(String(error)));
    page.on('dialog', (dialog) => this.mishaps.push(`A dialog said ${dialog.message()}`));
    page.on('request', (request) => request.url().startsWith(url) || this.mishaps.push(request.url()));
    page.on('console', (message) => {
      if (message.type() === 'error' && !EXPECTED.test(message.text())) this.mishaps.push(message.text());
    });
  }

  static async open(browser: Browser, url: string, options: BrowserContextOptions = {}) {
    const context = await browser.newContext({ viewport: DESKTOP, ...options });
    // A breach that a script catches is not written to the console.
    await context.addInitScript(
      `addEventListener('securitypolicyviolation', (event) => console.error('Policy: ' + event.violatedDirective))`,
    );
    return new Tab(await context.newPage(), url);
  }

  /** Throws after a mishap, or if the page has been loaded again. */
  requireCalm() {
    const mishaps = this.mishaps.splice(0);
    if (mishaps.length > 0 || this.loads !== 1)
      throw new Error(`After ${this.loads} loads of the page: ${mishaps.join('\n')}`);
  }

  async visit(path: string) {
    await this.page.goto(this.url + path);
  }

  async signIn(token: string, path = '/') {
    await this.visit(path);
    await this.enter(token);
    await this.isLive();
    return this;
  }

  async enter(token: string) {
    await this.page.getByLabel('Token').fill(token);
    await this.page.keyboard.press('Enter');
  }

  isLive() {
    return this.sees('Live', this.page.getByLabel('Connection'));
  }

  /** Waits for a text. */
  async sees(text: string | RegExp, within: Locator | Page = this.page) {
    try {
      await within.getByText(text).filter({ visible: true }).first().waitFor();
    } catch {
      throw new Error(
        `${String(text)} did not appear. ${this.mishaps.join(' ')} The page says:\n${await this.text()}`,
      );
    }
  }

  text() {
    return this.page.locator('body').innerText();
  }

  region(name: string) {
    return this.page.getByRole('region', { name, exact: true });
  }

  follow(name: string | RegExp, within: Locator | Page = this.page) {
    return within.getByRole('link', { name, exact: true }).first().click();
  }

  /** Presses Tab until the element has the focus. */
  async tabTo(element: Locator) {
    await element.waitFor();
    for (let presses = 0; presses < 60; presses++) {
      await this.page.keyboard.press('Tab');
      if ((await element.and(this.page.locator(':focus-visible')).count()) > 0) return;
    }
    throw new Error(`The keyboard does not reach ${String(element)}.`);
  }

  press(name: string, within: Locator | Page = this.page) {
    return within.getByRole('button', { name, exact: true }).click();
  }

  /** Presses a button, and the one of the same name in the question that follows. */
  async confirm(name: string, within?: Locator) {
    await this.press(name, within);
    await this.press(name, this.page.getByRole('dialog'));
  }

  async hasLoaded() {
    await this.page.locator('h1').waitFor();
    await this.page.locator('.loading').first().waitFor({ state: 'detached' });
  }

  /** What axe finds serious or critical. */
  async barriers(): Promise<string[]> {
    await this.page.evaluate(`window.axe || (function () { ${AXE} }).call(window)`);
    return this.page
      .evaluate(`axe.run({ preload: false, resultTypes: ['violations'] }).then(({ violations }) => violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => [id, html, failureSummary].join(' | '))))`);
  }

  /** By how many pixels the page is wider than the screen. */
  overflow(): Promise<number> {
    return this.page.evaluate('document.documentElement.scrollWidth - document.documentElement.clientWidth');
  }
}
