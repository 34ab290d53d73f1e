import { extname } from 'node:path';
import { lintSource } from '@secretlint/core';
import { secretLintProfiler } from '@secretlint/profiler';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import { sha256 } from '../../../platform/hash.js';
import type { SecretFinding } from '../../../protocol/records/secrets.js';

const PREFIX = '@secretlint/secretlint-rule-';

/** Without `filter-comments`, with which a session could silence its own finding. */
const RULES = rules
  .filter(({ meta }) => meta.id !== `${PREFIX}filter-comments`)
  .map((rule) => ({ id: rule.meta.id, rule, options: { enableIDScanRule: true } }));

secretLintProfiler.setEnabled(false);

export type SecretMatch = Pick<SecretFinding, 'fingerprint' | 'rule' | 'line'>;

export async function secretsIn(content: string, path: string): Promise<SecretMatch[]> {
  const { messages } = await lintSource({
    source: { content, filePath: path, ext: extname(path), contentType: 'text' },
    options: { config: { rules: RULES }, noPhysicFilePath: true },
  });
  return messages.map(({ ruleId, range, loc, data }) => ({
    rule: ruleId.replace(PREFIX, ''),
    line: loc.start.line,
    // Some rules' ranges are cut short or shifted, and their data has the whole match.
    fingerprint: fingerprintOf(
      data && !('FILE_NAME' in data) ? JSON.stringify(data) : content.slice(...range),
    ),
  }));
}

function fingerprintOf(secret: string): string {
  return sha256(secret, 12);
}
