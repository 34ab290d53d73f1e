import { describe, expect, test } from '@jest/globals';
import { classifyProviderError, isTransient } from './classify.js';
import type { ProviderFailure } from './failure.js';

const NOW = new Date(2030, 0, 10, 1, 0).getTime();
const [MINUTE, HOUR] = [60_000, 3_600_000];
const after = (milliseconds: number) => new Date(NOW + milliseconds).toISOString();

/** As opencode passes on an HTTP error. */
function http(
  status: number,
  error: { message: string } & Record<string, unknown>,
  more: Partial<ProviderFailure> = {},
) {
  return { status, message: error.message, body: JSON.stringify({ error }), ...more };
}

/** As an ACP agent fails a prompt. */
function rpc(code: number, message: string, data: object) {
  return { message, harnessCode: String(code), body: JSON.stringify(data) };
}

const text = (message: string) => ({ message });
const anthropic = (status: number, type: string, message: string) => http(status, { type, message });
const claude = (errorKind: string, message = 'The request failed.') => rpc(-32_603, message, { errorKind });

const GEMINI =
  'You exceeded your current quota, please check your plan and billing details. For more information, head to: https://ai.google.dev/gemini-api/docs/rate-limits.';
function gemini(quotaId: string, more: { retryDelay?: string; words?: string } = {}) {
  const details = [{ violations: [{ quotaId }] }, { retryDelay: more.retryDelay }];
  return http(
    429,
    { code: 429, status: 'RESOURCE_EXHAUSTED', message: GEMINI + (more.words ?? ''), details },
    { harnessCode: 'provider.quota' },
  );
}

const capacity = (wait: string) =>
  http(429, {
    message: `You have exhausted your capacity on this model. Your quota will reset after ${wait}.`,
    details: [{ reason: 'QUOTA_EXHAUSTED' }],
  });

const chatGpt = (fields: object) =>
  http(429, { type: 'usage_limit_reached', message: 'The usage limit has been reached', ...fields });
const THROTTLE = 'Too many tokens, please wait before trying again.';

describe('a usage limit', () => {
  test.each<[string, ProviderFailure, number | undefined]>([
    ['ChatGPT, in seconds', chatGpt({ resets_in_seconds: 7200, resets_at: 1 }), 2 * HOUR],
    ['ChatGPT, as a time', chatGpt({ resets_at: NOW / 1000 + 7200 }), 2 * HOUR],
    [
      'ChatGPT, behind a gateway with a header of its own',
      { ...chatGpt({ resets_at: NOW / 1000 + 7200 }), headers: { 'retry-after': '60' } },
      2 * HOUR,
    ],
    ['ChatGPT, while opencode 1 retries', text('The usage limit has been reached'), undefined],
    [
      "opencode's plan",
      http(429, { type: 'GoUsageLimitError', message: 'Limit.' }, { headers: { 'retry-after': '5400' } }),
      90 * MINUTE,
    ],
    [
      "opencode's plan, while opencode 1 retries",
      text('5 hour usage limit reached. It will reset in 1 hour 30 minutes. To continue, enable usage'),
      90 * MINUTE,
    ],
    [
      "opencode's plan, from opencode 2",
      { message: 'OpenCode Go usage limit reached.', harnessCode: 'provider.go-limit', retryAfterMs: 60_000 },
      MINUTE,
    ],
    [
      'Claude over ACP',
      rpc(-32_003, "You've hit your 5-hour limit · resets 3am (UTC)", {
        resetsAt: after(2 * HOUR),
        errorKind: 'rate_limit',
        rateLimit: { resetsAt: NOW / 1000 + 60, rateLimitType: 'five_hour' },
      }),
      2 * HOUR,
    ],
    ['Claude over ACP, with no time', rpc(-32_003, 'Quota exceeded', { errorKind: 'rate_limit' }), undefined],
    [
      'Codex, today',
      rpc(-32_603, "You've hit your usage limit. Upgrade to Pro or try again at 3:05 AM.", {
        codex_error_info: 'usage_limit_exceeded',
      }),
      2 * HOUR + 6 * MINUTE,
    ],
    [
      'Codex, another day',
      text("You've hit your usage limit. Upgrade to Pro or try again at Jan 12th, 2030 1:00 AM."),
      48 * HOUR + MINUTE,
    ],
    [
      "Anthropic's monthly limit",
      anthropic(
        400,
        'invalid_request_error',
        'You have reached your specified API usage limits. You will regain access on 2030-02-01 at 00:00 UTC.',
      ),
      Date.UTC(2030, 1, 1) - NOW,
    ],
    ['a time in the past', chatGpt({ resets_at: NOW / 1000 - 60 }), -MINUTE],
    ['a time that is none', chatGpt({ resets_at: 'soon 3', resets_in_seconds: 'NaN' }), undefined],
    ['a time beyond the calendar', chatGpt({ resets_in_seconds: 1e300 }), undefined],
  ])('of the account: %s', (_name, failure, waitMs) => {
    expect(classifyProviderError(failure, NOW)).toEqual({
      cause: 'usage_limit',
      scope: 'provider',
      message: failure.message,
      resetsAt: waitMs === undefined ? undefined : after(waitMs),
    });
  });

  test.each<[string, ProviderFailure, number | undefined]>([
    ["Gemini's daily quota", gemini('GenerateRequestsPerDayPerProjectPerModel'), undefined],
    [
      "Gemini's, with a delay",
      gemini('GenerateRequestsPerDayPerProjectPerModel', { retryDelay: '7200s' }),
      2 * HOUR,
    ],
    [
      "Gemini's, in words",
      gemini('GenerateRequestsPerDayPerProjectPerModel', { words: ' Please retry in 13h2m5s.' }),
      13 * HOUR + 125_000,
    ],
    [
      "Gemini's, with a delay of seconds that is not the day's end",
      gemini('GenerateRequestsPerDayPerProjectPerModel', { retryDelay: '41s' }),
      undefined,
    ],
    ["Gemini's plan", capacity('3h19m30s'), 3 * HOUR + 19.5 * MINUTE],
    ["Gemini's, with only the words", text(`${GEMINI} Please retry in 13h2m5s.`), 13 * HOUR + 125_000],
    [
      "Bedrock's daily throttle",
      http(429, {
        message: 'Too many tokens per day, please wait before trying again.',
        __type: 'ThrottlingException',
      }),
      undefined,
    ],
    [
      "Claude's week for Opus",
      rpc(-32_003, 'Limit', { resetsAt: after(HOUR), rateLimit: { rateLimitType: 'seven_day_opus' } }),
      HOUR,
    ],
    [
      "OpenRouter's free models",
      http(429, {
        message: 'Rate limit exceeded: free-models-per-day',
        metadata: { headers: { 'X-RateLimit-Reset': String(NOW + HOUR) } },
      }),
      HOUR,
    ],
    [
      'a rate limit of hours',
      http(429, { type: 'rate_limit_error', message: 'Slow down.' }, { headers: { 'retry-after': '7200' } }),
      2 * HOUR,
    ],
  ])('of one model: %s', (_name, failure, waitMs) => {
    expect(classifyProviderError(failure, NOW)).toMatchObject({
      cause: 'usage_limit',
      scope: 'model',
      resetsAt: waitMs === undefined ? undefined : after(waitMs),
    });
  });
});

const SHAPES: Record<string, Record<string, ProviderFailure>> = {
  rate_limit: {
    OpenAI: http(429, {
      code: 'rate_limit_exceeded',
      message: 'Rate limit reached. Add a payment method on the billing page.',
    }),
    Anthropic: anthropic(429, 'rate_limit_error', "This request would exceed your account's rate limit."),
    'Claude over ACP': claude('rate_limit'),
    'Gemini, by the minute': gemini('GenerateRequestsPerMinutePerProjectPerModel', { retryDelay: '12s' }),
    "Claude's throttle": claude(
      'rate_limit',
      'API Error: Server is temporarily limiting requests (not your usage limit) · Rate limited',
    ),
    "Gemini's plan, for seconds": capacity('32s'),
    'a quota with a header': http(429, { message: 'Over quota.' }, { headers: { 'retry-after-ms': '900' } }),
    'Gemini, with no details': text('Resource has been exhausted (e.g. check quota).'),
    Vertex: http(
      429,
      {
        message:
          'Quota exceeded for aiplatform.googleapis.com/online_prediction_requests_per_base_model with base model: claude. Please submit a quota increase request.',
      },
      { harnessCode: 'provider.quota' },
    ),
    Bedrock: http(
      429,
      { message: THROTTLE },
      { headers: { 'x-amzn-errortype': 'ThrottlingException:http://internal' } },
    ),
    'Bedrock, which opencode 1 calls an overflow': { message: THROTTLE, harnessCode: 'ContextOverflowError' },
    'a bare 429': { status: 429, message: 'No.' },
  },
  quota: {
    OpenAI: http(429, { code: 'insufficient_quota', message: 'Rate limits apply.' }),
    Anthropic: anthropic(400, 'invalid_request_error', 'Your credit balance is too low to access the API.'),
    OpenRouter: http(402, { code: 402, message: 'Payment Required' }),
    'Claude over ACP': claude('billing_error'),
    'only the words': text('The account has no quota left.'),
  },
  auth: {
    OpenAI: http(401, { code: 'invalid_api_key', message: 'Check your billing page.' }),
    Gemini: http(400, { message: 'API key not valid. Please pass a valid API key.' }),
    'a bare 403': { status: 403, message: 'Forbidden', body: '<html>Attention required</html>' },
    ...Object.fromEntries(
      [
        'authentication_failed',
        'oauth_org_not_allowed',
        'account_on_hold',
        'verification_required',
        'cloud_credential_error',
      ].map((kind) => [kind, claude(kind)]),
    ),
    Codex: text('Your access token could not be refreshed because your refresh token was already used.'),
    'Codex, with a status': rpc(-32_603, 'Failed.', {
      codexErrorInfo: { httpConnectionFailed: { httpStatusCode: 401 } },
    }),
    'any ACP agent': rpc(-32_000, 'Log in.', {}),
  },
  context_overflow: {
    OpenAI: http(400, { code: 'context_length_exceeded', message: 'Please reduce it.' }),
    Anthropic: anthropic(400, 'invalid_request_error', 'prompt is too long: 210000 tokens > 200000 maximum'),
    'Anthropic, with the room for the answer': anthropic(
      400,
      'invalid_request_error',
      'input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000',
    ),
    "OpenAI, for more than a minute's tokens": http(429, {
      code: 'rate_limit_exceeded',
      message:
        'Request too large for gpt-4o in organization org-1 on tokens per min (TPM): Limit 30000, Requested 37313.',
    }),
    Copilot: http(400, {
      code: 'model_max_prompt_tokens_exceeded',
      message: 'prompt token count of 130000 exceeds the limit of 128000',
    }),
    xAI: http(400, {
      message: "This model's maximum prompt length is 131072 but the request contains 140000 tokens.",
    }),
    'llama.cpp': http(400, { message: 'the request exceeds the available context size, try increasing it' }),
    'words beside JSON': text('prompt is too long {"request_id":"r1"}'),
    Gemini: text('The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).'),
    Bedrock: text('ValidationException: Input is too long for requested model.'),
    Codex: rpc(-32_603, 'No room.', { codex_error_info: 'context_window_exceeded' }),
    'a bare 413': { status: 413, message: 'Too big.' },
    'opencode 1': { message: 'Session too large to compact', harnessCode: 'ContextOverflowError' },
  },
  bad_history: {
    'Anthropic, a call with no result': anthropic(
      400,
      'invalid_request_error',
      'messages.4: `tool_use` ids were found without `tool_result` blocks immediately after: toolu_1.',
    ),
    'Anthropic, a result with no call': anthropic(
      400,
      'invalid_request_error',
      'messages.0.content.0: unexpected `tool_use_id` found in `tool_result` blocks: toolu_1.',
    ),
    'Anthropic, an image': anthropic(
      400,
      'invalid_request_error',
      'messages.2.content.1.image.source.base64: image exceeds 5 MB maximum',
    ),
    'Anthropic, reasoning': anthropic(
      400,
      'invalid_request_error',
      'messages.1.content.0: Invalid `signature` in `thinking` block',
    ),
    'OpenAI, chat': http(400, {
      message:
        "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'.",
    }),
    'OpenAI, responses': http(400, { message: 'No tool output found for function call call_1.' }),
    'OpenAI, a stored item': http(404, { message: "Item with id 'rs_1' not found." }),
    Gemini: http(400, {
      message: 'Please ensure that function response turn comes immediately after a function call turn.',
    }),
    'Claude over ACP': claude(
      'invalid_request',
      'API Error: 400 {"error":{"message":"Could not process image"}}',
    ),
  },
  model_unavailable: {
    OpenAI: http(404, { code: 'model_not_found', message: 'No access.' }),
    Anthropic: anthropic(404, 'not_found_error', 'model: claude-2.0'),
    Bedrock: http(400, { message: 'This model version has reached the end of its life.' }),
    'Claude over ACP': claude('model_not_found'),
    'opencode 2': { message: 'No route.', harnessCode: 'provider.no-route' },
  },
  rejected: {
    OpenRouter: http(403, {
      code: 403,
      message: 'Your input was flagged.',
      metadata: { reasons: ['violence'], flagged_input: 'my API key is over quota' },
    }),
    'OpenRouter, with only the words': {
      status: 403,
      message: 'Your chosen model requires moderation and your input was flagged',
    },
    Azure: http(400, { code: 'content_filter', message: 'The response was filtered.' }),
    'an unknown parameter': http(400, { message: "Unsupported parameter: 'temperature'." }),
    'Claude over ACP': claude('invalid_request'),
  },
  provider: {
    'a 503, whatever it says': { status: 503, message: 'The billing service is down.' },
    Anthropic: anthropic(529, 'overloaded_error', 'Overloaded'),
    'a status in words': text('API Error: 500 The quota service is down.'),
    'a timeout': { status: 408, message: 'Timed out.' },
    'the network': text('Connection reset'),
  },
};

describe.each(Object.entries(SHAPES))('%s', (cause, shapes) => {
  test.each(Object.entries(shapes))('%s', (_name, failure) => {
    expect(classifyProviderError(failure, NOW).cause).toBe(cause);
  });
});

test('a short wait is passed on, and a harness is left to its own retries only for those', () => {
  const waitOf = (status: number, seconds: number) =>
    classifyProviderError({ status, message: 'Later.', headers: { 'retry-after': String(seconds) } }, NOW);
  expect(waitOf(429, 12)).toEqual({ cause: 'rate_limit', message: 'Later.', retryAfterMs: 12_000 });
  expect([waitOf(429, 12), waitOf(503, 12), waitOf(503, 1e7), waitOf(401, 1)].map(isTransient)).toEqual([
    true,
    true,
    false,
    false,
  ]);
});

test('a message that quotes JSON is shown as the sentence in it', () => {
  expect(classifyProviderError(text('API Error: 400 {"error":{"message":"Bad."}}'), NOW).message).toBe(
    'Bad.',
  );
});

test('a huge or deeply nested body is classified by what else is known', () => {
  for (const body of ['tool_use '.repeat(1e6), `${'{"message":'.repeat(5000)}1${'}'.repeat(5000)}`])
    expect(classifyProviderError({ status: 400, message: 'Bad.', body }, NOW).cause).toBe('rejected');
});
