export { Fleet } from './fleet.js';
export { requireNode, requireProject } from './names.js';
export type { NodeQuestions } from './questions.js';
export type { NodeTable } from './table.js';
