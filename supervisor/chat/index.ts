export { Composer, type Composition } from './composer.js';
export { CHAT_COMMANDS, ChatDesk } from './desk.js';
export { pagesOf } from './pages.js';
export { People } from './people.js';
