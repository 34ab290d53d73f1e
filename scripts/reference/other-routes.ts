import * as z from 'zod';
import { API_PREFIX, CATALOGUE, pathsOf } from '../../protocol/commands/index.js';
import { describeApi } from '../../supervisor/http/openapi.js';
import { blocks, code, table } from './markdown.js';

const Operation = z.object({
  summary: z.string(),
  description: z.string().optional(),
  security: z.array(z.unknown()).optional(),
});
const Document = z.object({ paths: z.record(z.string(), z.record(z.string(), Operation)) });

export function otherRoutesSection(): string {
  const ofCommands = CATALOGUE.flatMap(({ route }) => pathsOf(route).map((path) => API_PREFIX + path));
  const rows = Object.entries(Document.parse(describeApi()).paths)
    .filter(([path]) => !ofCommands.includes(path))
    .flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, { summary, description = '', security }]) => [
        code(`${method.toUpperCase()} ${path}`),
        `${summary} ${security?.length === 0 ? 'Needs no token.' : description}`.trimEnd(),
      ]),
    );
  return blocks('## Other routes', table(['Route', 'Meaning'], rows));
}
