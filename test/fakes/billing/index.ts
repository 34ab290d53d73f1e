// The billing APIs of Anthropic, OpenAI and Google, on one loopback port.
import { writeFileSync } from 'node:fs';
import { findRoute, Refusal, serve } from '../server.js';
import { anthropicCosts, anthropicError } from './anthropic.js';
import { createGoogle, googleError } from './google.js';
import { dayOf, expectedTotals, generateLedger, ledgerRow, type Range } from './ledger.js';
import { openaiCosts, openaiError } from './openai.js';

export type BillingFake = Awaited<ReturnType<typeof startBilling>>;

const ANTHROPIC_KEY = 'sk-ant-admin01-fake';
const OPENAI_KEY = 'sk-admin-fake';
const MODEL_SERVICES = ['Vertex AI', 'Gemini API'];

/** For `fail` and `tamper`: the path that holds each provider's figures. */
export const PATHS = { anthropic: '/cost_report', openai: '/organization/costs', google: '/queries/' };

function faultReply({ status, retryAfter }, { path }) {
  const headers = status === 429 ? { 'retry-after': String(retryAfter) } : {};
  if (path.startsWith('/v1/organizations/')) return anthropicError(status, 'Injected failure', headers);
  if (path.startsWith('/v1/organization/')) return openaiError(status, 'Injected failure', headers);
  const reason =
    { 401: 'authError', 403: 'rateLimitExceeded', 429: 'rateLimitExceeded' }[status] ?? 'backendError';
  return googleError(status, reason, 'Injected failure', headers);
}

export async function startBilling({
  today = dayOf(Date.now()),
  days = 40,
  bucketsPerPage = 3,
  rowsPerPage = 5,
} = {}) {
  const ledger = generateLedger(today, days);
  const tamperings = new Map<string, (reply) => unknown>();
  const report = { ledger, today, pageSize: bucketsPerPage };
  const google = createGoogle({
    ledger,
    exportedUntil: Date.parse(today),
    pageSize: rowsPerPage,
    tokenUri: () => `${http.url}/token`,
  });
  const routes = {
    'GET /v1/organizations/cost_report': (_params, request) =>
      anthropicCosts({ ...report, key: ANTHROPIC_KEY }, request),
    'GET /v1/organization/costs': (_params, request) => openaiCosts({ ...report, key: OPENAI_KEY }, request),
    ...google.routes,
  };

  function handle(request) {
    const route = findRoute(routes, request.method, request.path);
    if (!route)
      throw new Refusal(404, {
        error: { message: `The fake has no route ${request.method} ${request.path}` },
      });

    const reply = route.handler(route.params, request);
    const change = [...tamperings].find(([path]) => request.path.includes(path))?.[1];
    return change ? change(reply) : reply;
  }

  const http = await serve({ handle, faultReply });
  const { url, requests, rejected, fail, close } = http;
  const { table, serviceAccount } = google.settings();
  return {
    url,
    today,
    ledger,
    serviceAccount,
    requests,
    rejected,
    fail,
    close,

    /** Writes Google's key file, and gives the config's `cost.providers`. */
    providers(keyFile: string) {
      writeFileSync(keyFile, JSON.stringify(serviceAccount));
      return {
        anthropic: { admin_api_key: ANTHROPIC_KEY, base_url: url },
        openai: { org_api_key: OPENAI_KEY, base_url: `${url}/v1` },
        google: { service_account_file: keyFile, billing_table: table, base_url: url },
      };
    },

    /** What a provider bills for a range. Only OpenAI includes today. */
    expected(provider: string, range: Range = {}) {
      const billed = provider === 'openai' ? ledger : ledger.filter((row) => row.day < today);
      const services = provider === 'google' ? MODEL_SERVICES : undefined;
      return expectedTotals(billed, provider, { services, ...range });
    },

    /** Adds usage, such as a late correction to a day that has been polled. */
    addUsage: (row) => ledger.push(ledgerRow({ day: today, ...row })),

    /** Passes the replies to a path through `change`, until the function that it gives is called. */
    tamper(path: string, change: (reply) => unknown) {
      tamperings.set(path, change);
      return () => tamperings.delete(path);
    },
  };
}
