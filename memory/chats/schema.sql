-- One row, with what the owner has decided for this computer.
CREATE TABLE consent (
    is_on INTEGER NOT NULL DEFAULT 0,
    is_shared INTEGER NOT NULL DEFAULT 0,
    switched_at REAL NOT NULL DEFAULT 0,
    homes TEXT NOT NULL DEFAULT '{}',  -- The apps' folders, as the shell that switched chats on had them.
    needs_scrub INTEGER NOT NULL DEFAULT 0  -- Something was forgotten, and may still be in the file's bytes.
);
INSERT INTO consent DEFAULT VALUES;

-- A transcript, and how far it has been read. The row outlasts `forget`, which keeps it from being read again.
CREATE TABLE chat (
    id INTEGER PRIMARY KEY,
    app TEXT NOT NULL,
    name TEXT NOT NULL,
    project TEXT NOT NULL,  -- The project's UUID, or '' if no line of the transcript could be understood.
    first_folder TEXT NOT NULL,
    folder TEXT NOT NULL,  -- The present working folder, or '' while the chat is outside its project.
    line_at REAL NOT NULL DEFAULT 0,  -- The last time that a line has given.
    active_at REAL NOT NULL DEFAULT 0,
    turn INTEGER NOT NULL DEFAULT 0,
    summary_at REAL NOT NULL DEFAULT 0,
    is_reminded INTEGER NOT NULL DEFAULT 0,  -- Whether the model is answering FlowState's reminder, and not the user.
    secrets_at TEXT NOT NULL DEFAULT '',  -- Where the latest lines with a secret begin in the file.
    parent INTEGER REFERENCES chat,  -- The chat that a subagent's transcript belongs to.
    is_forgotten INTEGER NOT NULL DEFAULT 0,
    size INTEGER NOT NULL DEFAULT 0,  -- The size and time of the file when its end was last reached.
    modified INTEGER NOT NULL DEFAULT 0,
    read_up_to INTEGER NOT NULL DEFAULT 0,
    last_bytes BLOB NOT NULL DEFAULT x'',  -- A digest of the bytes before that place.
    read_by TEXT NOT NULL DEFAULT '',  -- FlowState's version.
    lines INTEGER NOT NULL DEFAULT 0,
    unknown INTEGER NOT NULL DEFAULT 0,
    unknown_in_a_row INTEGER NOT NULL DEFAULT 0,
    prompts INTEGER NOT NULL DEFAULT 0,
    replies INTEGER NOT NULL DEFAULT 0,
    UNIQUE (app, name)
);
CREATE INDEX chat_by_time ON chat (project, active_at);

-- A message, or one part of a long one.
CREATE TABLE passage (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat INTEGER NOT NULL REFERENCES chat,
    turn INTEGER NOT NULL,  -- Each prompt begins a turn.
    part INTEGER NOT NULL,
    speaker TEXT NOT NULL,
    at REAL NOT NULL,
    is_task INTEGER NOT NULL,  -- Whether it is a prompt that is more than small talk.
    message TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX passage_by_chat ON passage (chat, id);
CREATE INDEX message_by_turn ON passage (chat, speaker, turn, is_task) WHERE part = 0;
CREATE VIRTUAL TABLE passage_words USING fts5(words, tokenize='porter ascii');

-- An edit, a commit, or a call that logged the work.
CREATE TABLE act (
    id INTEGER PRIMARY KEY,
    chat INTEGER NOT NULL REFERENCES chat,
    turn INTEGER NOT NULL,
    at REAL NOT NULL,
    kind TEXT NOT NULL,
    call TEXT NOT NULL,
    path TEXT NOT NULL  -- The file that was edited, or the folder in which the commit was made.
);
CREATE INDEX act_by_chat ON act (chat, call);

-- A digest of all that was ever kept. Apps repeat lines and copy them to other files, and each is taken only once.
CREATE TABLE seen (digest INTEGER PRIMARY KEY, chat INTEGER NOT NULL REFERENCES chat);

-- Nothing older is read for the project, or for any if that is ''.
CREATE TABLE forgotten (project TEXT PRIMARY KEY, up_to REAL NOT NULL);

PRAGMA user_version = 1;
