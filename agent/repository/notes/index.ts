export { BLANK_NOTES, ContextFolder, PROGRESS } from './context-folder.js';
export { archiveNotesOfOtherGoal, notesDescribeWork, recordNotesOwner } from './notes-owner.js';
export { SessionNotes } from './session-notes.js';
