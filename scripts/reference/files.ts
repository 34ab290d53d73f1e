import { CHATS } from '../../protocol/config/channels.js';
import { referencePages } from './pages.js';
import { schemaFiles } from './schemas.js';

/** protocol/ has the list of chats, and may not import their code. */
function chatExports(): string {
  const lines = CHATS.map((name) => `export { ${name} } from './${name}/${name}.js';\n`);
  return `// \`npm run reference\` writes this from protocol/config/chats/index.ts.\n${lines.join('')}`;
}

/** By path, all that is generated from protocol/. */
export function generatedFiles(): Record<string, string> {
  return { ...referencePages(), ...schemaFiles(), 'supervisor/chat/channels/listed.ts': chatExports() };
}
