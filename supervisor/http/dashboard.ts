import { readFile } from 'node:fs/promises';
import fastifyStatic from '@fastify/static';
import type { FastifyInstance } from 'fastify';
import { packageFile } from '../../platform/paths.js';
import { DASHBOARD_SECTIONS } from '../../protocol/http/dashboard.js';

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  ...['script-src', 'style-src', 'img-src', 'connect-src', 'base-uri'].map((source) => `${source} 'self'`),
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With this, a browser refuses to take any string for markup.
  "require-trusted-types-for 'script'",
].join('; ');

/** For every answer, as a browser can be led to any address. */
const BROWSER_HEADERS = {
  'content-security-policy': CONTENT_SECURITY_POLICY,
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cross-origin-opener-policy': 'same-origin',
  'cache-control': 'no-store',
};

/** The dashboard's files hold no data, and need no token. */
export function addDashboard(app: FastifyInstance): void {
  app.addHook('onRequest', async (_request, reply) => void reply.headers(BROWSER_HEADERS));

  // Their names hold their hash.
  void app.register(fastifyStatic, {
    root: packageFile('dist/web/assets'),
    prefix: '/assets/',
    preCompressed: true,
    immutable: true,
    maxAge: '1y',
  });

  const paths = DASHBOARD_SECTIONS.flatMap((section) => (section ? [`/${section}`, `/${section}/*`] : ['/']));
  for (const path of paths) {
    app.get(path, async ({ url }, reply) => {
      const page = await readFile(packageFile('dist/web/index.html'), 'utf8');
      return reply.type('text/html; charset=utf-8').send(withBase(page, url));
    });
  }
}

/** The way up to the root is relative, so the page works under any prefix that a proxy gives it. */
function withBase(page: string, url: string): string {
  const depth = url.replace(/\?.*/s, '').split('/').length - 2;
  return page.replace('<base href="./"', `<base href="./${'../'.repeat(depth)}"`);
}
