const check = { category: 'tool', name: 'jq', expected: 'jq', actual: 'none' };
const need = { package: 'jq', reason: 'jq is missing', command: 'apt-get install jq', obstacle: null };
const usual = { drift: [], fixes: [] };
export const HAS_JQ = { ...usual, status: 'ready', checks: [{ ...check, status: 'pass' }], needs: [] };
export const LACKS_JQ = {
  ...usual,
  status: 'missing',
  checks: [{ ...check, status: 'fail' }],
  needs: [{ ...need, digest: 'd', evidence: 'e' }],
};
