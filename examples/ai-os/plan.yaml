# The first two tasks run side by side. Each of the others starts when its own parents are merged.
project: ai-os-l1
tasks:
  - id: storage
    prompt: Keep events in SQLite, and ignore an id that is there already.
  - id: index
    prompt: Wrap a faiss index in native/, with add, search and remove.
  - id: record
    prompt: Implement record() of docs/INTERFACE_l0_l1.md.
    dependencies: [storage]
  - id: search
    prompt: Implement search() and forget() of docs/INTERFACE_l1_l2.md.
    dependencies: [storage, index]
