// What each error of a model provider means. The first rule that matches decides, and classify.test.ts has a row for each real shape.
import type { ErrorCause } from '../turns.js';

/** All conditions that a rule gives have to hold. */
export interface Rule {
  cause: ErrorCause;
  /** A usage limit that leaves the account's other models usable. */
  perModel?: true;
  /** A wait of seconds that comes with it is only the provider's general advice, and not its end. */
  lastsTheDay?: true;
  /** One of the provider's codes, such as `error.type` or a `quotaId`. */
  code?: RegExp;
  status?: RegExp;
  wording?: RegExp;
  harnessCode?: RegExp;
  hasResetTime?: true;
}

/** Words that correct the code which comes with them. */
const EXCEPTIONS: Rule[] = [
  // Claude's brief throttle
  { cause: 'rate_limit', wording: /not your usage limit/i },
  // OpenAI's, for one request that is larger than a whole minute's tokens
  { cause: 'context_overflow', wording: /request too large for .{1,200}tokens per min/i },
];

const BY_CODE: Rule[] = [
  // Gemini's daily quota, and Claude's weekly limit for one model
  { cause: 'usage_limit', perModel: true, lastsTheDay: true, code: /PerDay/ },
  { cause: 'usage_limit', perModel: true, code: /^seven_day_(opus|sonnet)$/ },
  // ChatGPT plans and Codex, opencode's own plans, and Claude plans
  {
    cause: 'usage_limit',
    code: /usage_?limit_?(reached|exceeded|error)|^BudgetLimitError$|^(five_hour|seven_day)$/i,
  },
  { cause: 'usage_limit', harnessCode: /^-32003$/ },
  { cause: 'quota', code: /^(insufficient_quota|billing_error|usage_not_included|CreditLimitExceeded)$/i },
  {
    cause: 'context_overflow',
    code: /(context_?(length|window)|max_prompt_tokens)_?exceeded|^(request_too_large|exceed_context_size_error)$/i,
  },
  { cause: 'model_unavailable', code: /^model_?not_?found$/i },
  {
    cause: 'rejected',
    code: /^(flagged_input|content_filter|content_policy_violation|moderation_blocked|invalid_prompt)$/,
  },
  { cause: 'auth', code: /^(invalid_api_key|api_key_invalid|authentication_(error|failed)|unauthorized)$/i },
  {
    cause: 'auth',
    code: /^(oauth_org_not_allowed|account_on_hold|verification_required|cloud_credential_error)$/,
  },
  // Bedrock throttles by the minute and by the day under one code.
  { cause: 'usage_limit', perModel: true, wording: /too many tokens per day/i },
  { cause: 'rate_limit', code: /^ThrottlingException|PerMinute|^rate_?limit_?exceeded$/i },
];

const BY_STATUS: Rule[] = [
  { cause: 'provider', status: /^5/ },
  { cause: 'auth', status: /^401/ },
  { cause: 'quota', status: /^402/ },
];

/** For what only the words tell apart: the many kinds of 400, 403 and 429, and errors that come as mere text. */
const BY_WORDING: Rule[] = [
  { cause: 'usage_limit', wording: /usage limit|hit your ([\w-]+ )?limit|free usage exceeded/i },
  { cause: 'usage_limit', perModel: true, wording: /daily (quota|limit)|per[ _-]day/i },
  // Google says "quota" of its rate limits too.
  {
    cause: 'rate_limit',
    wording:
      /rate.?limit|too many requests|per.?minute|per_base_model|too many tokens, please wait|resource.{1,10}exhausted|(retry|try again) in \d/i,
  },
  { cause: 'rate_limit', wording: /quota/i, hasResetTime: true },
  {
    cause: 'quota',
    wording: /quota|credit balance|out of credits|insufficient.(funds|credits|balance)|billing/i,
  },
  { cause: 'rate_limit', status: /^429/ },
  {
    cause: 'context_overflow',
    wording:
      /context.(length|window|limit|size)|(prompt|input) is too long|too many tokens|maximum (context|prompt length)|input token count.*exceeds/i,
  },
  // A tool call without its result, or the reverse
  {
    cause: 'bad_history',
    wording:
      /tool_(use|result|call)_?(id)?s?\b.*\b(without|must|unexpected|not found|no corresponding)|unexpected `?tool_use_id|no tool (call|output) found|function (call|response) (turn|parts)|toolResult blocks/i,
  },
  // An image, or reasoning, that the conversation holds and the provider will not take
  {
    cause: 'bad_history',
    wording:
      /image.{0,60}(exceed|too large)|(could not process|invalid) image|`?thinking`? (block|or)|thought_signature|encrypted content|item with id .* not found|content blocks must be non-empty/i,
  },
  { cause: 'rejected', wording: /requires moderation|content.(policy|filter)|usage polic|safety system/i },
  {
    cause: 'model_unavailable',
    wording:
      /model not found|model.{0,80}(does not exist|not found|deprecated|decommissioned|retired|end of its life|no longer (available|supported))/i,
  },
  {
    cause: 'auth',
    wording:
      /api.?key|unauthori[sz]ed|authenticat|token (has )?expired|token could not be refreshed|sign in again/i,
  },
];

/** A harness's own verdict comes late, as opencode takes Bedrock's throttle for an overflow and Vertex's for a spent quota. */
const BY_HARNESS: Rule[] = [
  { cause: 'context_overflow', harnessCode: /^ContextOverflowError$/ },
  { cause: 'auth', harnessCode: /^(ProviderAuthError|provider\.auth|-32000)$/ },
  { cause: 'usage_limit', harnessCode: /^provider\.(chatgpt|go|free|budget|model-budget)-limit$/ },
  { cause: 'quota', harnessCode: /^provider\.quota$/ },
  { cause: 'rate_limit', harnessCode: /^provider\.rate-limit$/ },
  { cause: 'model_unavailable', harnessCode: /^provider\.no-route$/ },
  { cause: 'rejected', harnessCode: /^provider\.content-filter$/ },
];

const OTHERWISE: Rule[] = [
  { cause: 'rate_limit', code: /^rate_limit(_error)?$/ },
  { cause: 'auth', status: /^403/ },
  { cause: 'model_unavailable', status: /^(404|410)/ },
  { cause: 'context_overflow', status: /^413/ },
  // A timeout, a conflict or a closed connection may pass.
  { cause: 'provider', status: /^(408|409|424|425|499)/ },
  { cause: 'rejected', status: /^4/ },
  { cause: 'rejected', code: /^(invalid_request(_error)?|bad_?request)$/i },
];

export const RULES: Rule[] = [
  ...EXCEPTIONS,
  ...BY_CODE,
  ...BY_STATUS,
  ...BY_WORDING,
  ...BY_HARNESS,
  ...OTHERWISE,
];
