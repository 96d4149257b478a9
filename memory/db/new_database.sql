-- Written by `python -m tests.support.new_database`. Do that again whenever a migration is added.
CREATE TABLE "auth_group" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(150) NOT NULL UNIQUE);
CREATE TABLE "auth_group_permissions" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "group_id" integer NOT NULL REFERENCES "auth_group" ("id") DEFERRABLE INITIALLY DEFERRED, "permission_id" integer NOT NULL REFERENCES "auth_permission" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "auth_permission" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "content_type_id" integer NOT NULL REFERENCES "django_content_type" ("id") DEFERRABLE INITIALLY DEFERRED, "codename" varchar(100) NOT NULL, "name" varchar(255) NOT NULL);
CREATE TABLE "auth_user" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "password" varchar(128) NOT NULL, "last_login" datetime NULL, "is_superuser" bool NOT NULL, "username" varchar(150) NOT NULL UNIQUE, "last_name" varchar(150) NOT NULL, "email" varchar(254) NOT NULL, "is_staff" bool NOT NULL, "is_active" bool NOT NULL, "date_joined" datetime NOT NULL, "first_name" varchar(150) NOT NULL);
CREATE TABLE "auth_user_groups" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "group_id" integer NOT NULL REFERENCES "auth_group" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "auth_user_user_permissions" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "permission_id" integer NOT NULL REFERENCES "auth_permission" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "django_admin_log" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "object_id" text NULL, "object_repr" varchar(200) NOT NULL, "action_flag" smallint unsigned NOT NULL CHECK ("action_flag" >= 0), "change_message" text NOT NULL, "content_type_id" integer NULL REFERENCES "django_content_type" ("id") DEFERRABLE INITIALLY DEFERRED, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "action_time" datetime NOT NULL);
CREATE TABLE "django_content_type" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "app_label" varchar(100) NOT NULL, "model" varchar(100) NOT NULL);
CREATE TABLE "django_migrations" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "app" varchar(255) NOT NULL, "name" varchar(255) NOT NULL, "applied" datetime NOT NULL);
CREATE TABLE "django_q_ormq" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "key" varchar(100) NOT NULL, "payload" text NOT NULL, "lock" datetime NULL);
CREATE TABLE "django_q_schedule" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "func" varchar(256) NOT NULL, "hook" varchar(256) NULL, "args" text NULL, "kwargs" text NULL, "repeats" integer NOT NULL, "next_run" datetime NULL, "task" varchar(100) NULL, "name" varchar(100) NULL, "minutes" smallint unsigned NULL CHECK ("minutes" >= 0), "cron" varchar(100) NULL, "cluster" varchar(100) NULL, "schedule_type" varchar(2) NOT NULL, "intended_date_kwarg" varchar(100) NULL);
CREATE TABLE "django_q_task" ("name" varchar(100) NOT NULL, "func" varchar(256) NOT NULL, "hook" varchar(256) NULL, "args" text NULL, "kwargs" text NULL, "result" text NULL, "started" datetime NOT NULL, "stopped" datetime NOT NULL, "success" bool NOT NULL, "id" varchar(32) NOT NULL PRIMARY KEY, "group" varchar(100) NULL, "attempt_count" integer NOT NULL, "cluster" varchar(100) NULL);
CREATE TABLE "django_session" ("session_key" varchar(40) NOT NULL PRIMARY KEY, "session_data" text NOT NULL, "expire_date" datetime NOT NULL);
CREATE TABLE "identity_accesssetting" ("key" varchar(40) NOT NULL PRIMARY KEY, "is_on" bool NOT NULL);
CREATE TABLE "identity_activity" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "at" datetime NOT NULL, "window" varchar(64) NOT NULL, "tool" varchar(64) NOT NULL, "project" char(32) NULL, "wrote" bool NOT NULL, "error" varchar(40) NOT NULL, "milliseconds" integer unsigned NOT NULL CHECK ("milliseconds" >= 0), "records" text NOT NULL, "author_id" bigint NOT NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "identity_author" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "app" varchar(120) NOT NULL, "sign_in" varchar(120) NOT NULL, "model" varchar(120) NOT NULL, "machine" varchar(120) NOT NULL, "identified_by" varchar(20) NOT NULL, CONSTRAINT "one_row_per_author" UNIQUE ("app", "sign_in", "model", "machine", "identified_by"));
CREATE TABLE "identity_credential" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "kind" varchar(20) NOT NULL, "name" varchar(120) NOT NULL, "digest" varchar(64) NULL UNIQUE, "client_id" text NOT NULL, "read_only" bool NOT NULL, "workspace" varchar(120) NOT NULL, "projects" text NULL CHECK ((JSON_VALID("projects") OR "projects" IS NULL)), "created_at" datetime NOT NULL, "revoked_at" datetime NULL, "exposed_at" datetime NULL, "user_id" integer NULL UNIQUE REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "identity_credentialname" ("skeleton" text NOT NULL PRIMARY KEY, "credential_id" bigint NOT NULL REFERENCES "identity_credential" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "identity_pairingcode" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "digest" varchar(64) NOT NULL UNIQUE, "address" text NOT NULL, "expires_at" datetime NOT NULL);
CREATE TABLE "identity_passphrasemiss" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "at" datetime NOT NULL);
CREATE TABLE "identity_pause" ("name" text NOT NULL PRIMARY KEY, "paused_at" datetime NOT NULL, "sign_ins" text NOT NULL CHECK ((JSON_VALID("sign_ins") OR "sign_ins" IS NULL)));
CREATE TABLE "identity_phone" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" varchar(120) NOT NULL, "digest" varchar(64) NOT NULL UNIQUE, "address" text NOT NULL, "paired_at" datetime NOT NULL, "seen_at" datetime NOT NULL);
CREATE TABLE "identity_ratecount" ("caller" text NOT NULL PRIMARY KEY, "since" datetime NOT NULL, "count" integer unsigned NOT NULL CHECK ("count" >= 0));
CREATE TABLE "identity_sharedvalue" ("key" varchar(40) NOT NULL PRIMARY KEY, "value" text NOT NULL);
CREATE TABLE "identity_signinlink" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "digest" varchar(64) NOT NULL UNIQUE, "level" varchar(10) NOT NULL, "expires_at" datetime NOT NULL);
CREATE TABLE "memory_alert" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "component_id" bigint NOT NULL REFERENCES "memory_component" ("id") DEFERRABLE INITIALLY DEFERRED, "project_id" bigint NOT NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED, "cause_id" bigint NOT NULL REFERENCES "memory_record" ("id") DEFERRABLE INITIALLY DEFERRED, "todo_id" bigint NULL REFERENCES "memory_record" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "memory_attachment" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "name" text NOT NULL, "size" bigint unsigned NOT NULL CHECK ("size" >= 0), "sha256" varchar(64) NOT NULL, "external_path" text NOT NULL, "description" text NOT NULL, "tags" text NOT NULL CHECK ((JSON_VALID("tags") OR "tags" IS NULL)), "author_id" bigint NOT NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "component_id" bigint NULL REFERENCES "memory_component" ("id") DEFERRABLE INITIALLY DEFERRED, "project_id" bigint NOT NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED, "problem_id" bigint NULL REFERENCES "memory_record" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "memory_attempt" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "description" text NOT NULL, "outcome" varchar(10) NOT NULL, "confidence" varchar(12) NOT NULL, "notes" text NOT NULL, "author_id" bigint NOT NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "parent_id" bigint NULL REFERENCES "memory_attempt" ("id") DEFERRABLE INITIALLY DEFERRED, "project_id" bigint NOT NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED, "problem_id" bigint NOT NULL REFERENCES "memory_record" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "memory_bulkjob" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "task" varchar(8) NOT NULL, "undone_down_to" bigint NULL, "noted_at" datetime NOT NULL, "change_id" bigint NULL UNIQUE REFERENCES "memory_change" ("id") DEFERRABLE INITIALLY DEFERRED, "project_id" bigint NOT NULL);
CREATE TABLE "memory_capture" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "path" text NOT NULL, "is_enabled" bool NOT NULL, "baseline" text NOT NULL CHECK ((JSON_VALID("baseline") OR "baseline" IS NULL)), "project_id" bigint NOT NULL UNIQUE REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED, "with_bodies" bool NOT NULL);
CREATE TABLE "memory_capturedcommit" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "fingerprint" varchar(24) NOT NULL, "commit" varchar(64) NOT NULL, "captured_at" datetime NOT NULL, "project_id" bigint NOT NULL, "rewritten_as" varchar(64) NOT NULL, "is_stored" bool NOT NULL, CONSTRAINT "one_capture_per_commit" UNIQUE ("project_id", "fingerprint"));
CREATE TABLE "memory_change" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "code" varchar(12) NOT NULL UNIQUE, "window" varchar(64) NOT NULL, "event" varchar(20) NOT NULL, "record_type" varchar(20) NOT NULL, "record_id" bigint NOT NULL, "tool" varchar(64) NOT NULL, "batch" char(32) NULL, "recorded_at" datetime NOT NULL, "happened_at" datetime NOT NULL, "is_erased" bool NOT NULL, "author_id" bigint NOT NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "project_id" bigint NULL, "session_id" bigint NULL REFERENCES "memory_session" ("id") DEFERRABLE INITIALLY DEFERRED, "clock" bigint NOT NULL, "merged_at" datetime NULL, "sync_state" varchar(8) NOT NULL, "undoes_id" bigint NULL UNIQUE REFERENCES "memory_change" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "memory_claim" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "expires_at" datetime NOT NULL, "project_id" bigint NOT NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED, "todo_id" bigint NOT NULL UNIQUE REFERENCES "memory_record" ("id") DEFERRABLE INITIALLY DEFERRED, "session_id" bigint NOT NULL REFERENCES "memory_session" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "memory_component" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "name" varchar(120) NOT NULL, "key" text NOT NULL, "description" text NOT NULL, "status" varchar(12) NOT NULL, "project_id" bigint NOT NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED, "parent_id" bigint NULL REFERENCES "memory_component" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_component_per_name" UNIQUE ("project_id", "key"));
CREATE TABLE "memory_conflict" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "status" varchar(10) NOT NULL, "is_disagreement" bool NOT NULL, "topic" text NOT NULL, "score" real NULL, "author_id" bigint NOT NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "project_id" bigint NOT NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED, "newer_id" bigint NOT NULL REFERENCES "memory_record" ("id") DEFERRABLE INITIALLY DEFERRED, "older_id" bigint NOT NULL REFERENCES "memory_record" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_conflict_per_pair" UNIQUE ("older_id", "newer_id"));
CREATE TABLE "memory_counter" ("name" varchar(20) NOT NULL PRIMARY KEY, "last" integer unsigned NOT NULL CHECK ("last" >= 0));
CREATE TABLE "memory_delivery" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "week" date NOT NULL, "app" text NOT NULL, "reason" varchar(10) NOT NULL, "times" integer unsigned NOT NULL CHECK ("times" >= 0), "last_at" datetime NOT NULL, "size" bigint unsigned NOT NULL CHECK ("size" >= 0), "project_id" bigint NOT NULL, CONSTRAINT "one_count_per_delivery" UNIQUE ("project_id", "week", "app", "reason"));
CREATE TABLE "memory_folder" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "path" text NOT NULL, "key" text NOT NULL UNIQUE, "remote" text NOT NULL, "subfolder" text NOT NULL, "anchor" varchar(64) NOT NULL, "project_id" bigint NOT NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "memory_format" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "oldest_reader" varchar(20) NOT NULL);
CREATE TABLE "memory_formerfile" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "name" text NOT NULL, "now_at" text NOT NULL, "project_id" bigint NOT NULL, "gone_at" datetime NULL, CONSTRAINT "one_fate_per_name" UNIQUE ("project_id", "name"));
CREATE TABLE "memory_handoff" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "where_i_was" text NOT NULL, "next_step" text NOT NULL, "picked_up_at" datetime NULL, "author_id" bigint NOT NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "picked_up_by_id" bigint NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "project_id" bigint NOT NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED, "todo_id" bigint NULL REFERENCES "memory_record" ("id") DEFERRABLE INITIALLY DEFERRED, "picked_up_in_id" bigint NULL REFERENCES "memory_session" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "memory_leftover" ("entry_id" bigint NOT NULL PRIMARY KEY REFERENCES "memory_rowchange" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "memory_link" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "link_type" varchar(12) NOT NULL, "url" varchar(500) NOT NULL, "key" text NOT NULL, "note" text NOT NULL, "removed_at" datetime NULL, "author_id" bigint NOT NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "from_component_id" bigint NULL REFERENCES "memory_component" ("id") DEFERRABLE INITIALLY DEFERRED, "to_component_id" bigint NULL REFERENCES "memory_component" ("id") DEFERRABLE INITIALLY DEFERRED, "project_id" bigint NOT NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED, "to_project_id" bigint NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED, "from_record_id" bigint NULL REFERENCES "memory_record" ("id") DEFERRABLE INITIALLY DEFERRED, "to_record_id" bigint NULL REFERENCES "memory_record" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "memory_logposition" ("log" varchar(16) NOT NULL PRIMARY KEY, "taken" bigint unsigned NOT NULL CHECK ("taken" >= 0), "sent_up_to" bigint NULL);
CREATE TABLE "memory_method" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "source" varchar(12) NOT NULL, "source_set_at" datetime NULL, "checked_at" datetime NULL, "fresh_at" datetime NULL, "name" varchar(120) NOT NULL, "description" text NOT NULL, "category" varchar(12) NOT NULL, "steps" text NOT NULL CHECK ((JSON_VALID("steps") OR "steps" IS NULL)), "code_example" text NOT NULL, "author_id" bigint NOT NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "component_id" bigint NULL REFERENCES "memory_component" ("id") DEFERRABLE INITIALLY DEFERRED, "source_set_by_id" bigint NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "project_id" bigint NOT NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_method_per_name" UNIQUE ("project_id", "name"));
CREATE TABLE "memory_mute" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "file" text NOT NULL, "gist" varchar(24) NOT NULL, "project_id" bigint NOT NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED, "target_id" bigint NOT NULL REFERENCES "memory_record" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_mute_per_place" UNIQUE ("project_id", "target_id", "file"));
CREATE TABLE "memory_namedfile" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "path" text NOT NULL, "name" text NOT NULL, "is_listed" bool NOT NULL, "project_id" bigint NOT NULL, "record_id" bigint NOT NULL);
CREATE TABLE "memory_note" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "note_type" varchar(8) NOT NULL, "text" text NOT NULL, "data" text NOT NULL CHECK ((JSON_VALID("data") OR "data" IS NULL)), "author_id" bigint NOT NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "project_id" bigint NOT NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED, "session_id" bigint NULL REFERENCES "memory_session" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "memory_project" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "name" varchar(120) NOT NULL, "key" text NOT NULL UNIQUE, "description" text NOT NULL, "status" varchar(12) NOT NULL);
CREATE TABLE "memory_recentwrite" ("fingerprint" varchar(64) NOT NULL PRIMARY KEY, "saved" text NOT NULL CHECK ((JSON_VALID("saved") OR "saved" IS NULL)), "expires_at" datetime NOT NULL, "change_id" bigint NOT NULL REFERENCES "memory_change" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "memory_record" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "source" varchar(12) NOT NULL, "source_set_at" datetime NULL, "checked_at" datetime NULL, "fresh_at" datetime NULL, "kind" varchar(10) NOT NULL, "number" integer unsigned NOT NULL CHECK ("number" >= 0), "summary" text NOT NULL, "details" text NOT NULL, "status" varchar(14) NOT NULL, "priority" smallint unsigned NULL CHECK ("priority" >= 0), "category" varchar(14) NOT NULL, "evidence" text NOT NULL CHECK ((JSON_VALID("evidence") OR "evidence" IS NULL)), "files" text NOT NULL CHECK ((JSON_VALID("files") OR "files" IS NULL)), "due_date" date NULL, "origin" text NOT NULL, "former_number" integer unsigned NULL CHECK ("former_number" >= 0), "pressure" smallint GENERATED ALWAYS AS (CASE WHEN "replaced_by_id" IS NOT NULL THEN 0 WHEN "status" IN ('in_progress', 'investigating') THEN (11 - (2 * "priority")) WHEN "status" IN ('pending', 'open', 'blocked') THEN (10 - (2 * "priority")) ELSE 0 END) STORED, "weight" smallint GENERATED ALWAYS AS (CASE WHEN "replaced_by_id" IS NOT NULL THEN 0 WHEN "source" = 'user_stated' THEN 2 WHEN "category" IN ('gotcha', 'security') THEN 1 WHEN "checked_at" IS NOT NULL THEN 1 ELSE 0 END) STORED, "author_id" bigint NOT NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "component_id" bigint NULL REFERENCES "memory_component" ("id") DEFERRABLE INITIALLY DEFERRED, "project_id" bigint NOT NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED, "source_set_by_id" bigint NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "revision_id" bigint NULL REFERENCES "memory_revision" ("id") DEFERRABLE INITIALLY DEFERRED, "pinned_at" datetime NULL, "instruction_files" text NOT NULL CHECK ((JSON_VALID("instruction_files") OR "instruction_files" IS NULL)), "from_git" bool GENERATED ALWAYS AS (CASE WHEN ("kind" = 'change' AND "origin" LIKE 'git commit %' ESCAPE '\' AND "source" = 'from_code') THEN 1 ELSE 0 END) STORED, "replaced_by_id" bigint NULL REFERENCES "memory_record" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_record_per_number" UNIQUE ("kind", "number"), CONSTRAINT "record_has_a_summary" CHECK (NOT ("summary" = '')));
CREATE TABLE "memory_revision" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "branch" text NOT NULL, "commit" varchar(64) NOT NULL, "tip" varchar(64) NOT NULL, "is_merged" bool NULL, "project_id" bigint NOT NULL, CONSTRAINT "one_row_per_revision" UNIQUE ("project_id", "branch", "commit"));
CREATE TABLE "memory_rowchange" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "model" varchar(64) NOT NULL, "key" bigint NOT NULL, "record_type" varchar(20) NOT NULL, "record_id" bigint NOT NULL, "subject" char(32) NOT NULL, "before" text NULL CHECK ((JSON_VALID("before") OR "before" IS NULL)), "after" text NULL CHECK ((JSON_VALID("after") OR "after" IS NULL)), "change_id" bigint NOT NULL REFERENCES "memory_change" ("id") DEFERRABLE INITIALLY DEFERRED, "project_id" bigint NOT NULL, "follows" text NULL CHECK ((JSON_VALID("follows") OR "follows" IS NULL)), "uuid" char(32) NOT NULL);
CREATE TABLE "memory_rule" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "text" text NOT NULL, "removed_at" datetime NULL, "author_id" bigint NOT NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "confirmed_by_id" bigint NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "project_id" bigint NOT NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED, "removed_by_id" bigint NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "blocked_commands" text NOT NULL CHECK ((JSON_VALID("blocked_commands") OR "blocked_commands" IS NULL)), "blocked_paths" text NOT NULL CHECK ((JSON_VALID("blocked_paths") OR "blocked_paths" IS NULL)), "lifted_until" datetime NULL);
CREATE VIRTUAL TABLE memory_search USING fts5(summary, details, tokenize='porter ascii');
CREATE TABLE "memory_session" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "window" varchar(64) NOT NULL, "presence" varchar(64) NOT NULL, "folder" text NOT NULL, "opened_at" datetime NOT NULL, "idle_at" datetime NOT NULL, "closed_at" datetime NULL, "ending" varchar(8) NOT NULL, "summary" text NOT NULL, "housekeeping" bool NOT NULL, "offered" bool NOT NULL, "briefed_at" datetime NULL, "heard_up_to" bigint NOT NULL, "follows_window" varchar(64) NOT NULL, "author_id" bigint NOT NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "project_id" bigint NOT NULL);
CREATE TABLE "memory_showing" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "week" date NOT NULL, "app" text NOT NULL, "reason" varchar(10) NOT NULL, "times" integer unsigned NOT NULL CHECK ("times" >= 0), "last_at" datetime NOT NULL, "file" text NOT NULL, "project_id" bigint NOT NULL, "record_id" bigint NOT NULL, CONSTRAINT "one_count_per_showing" UNIQUE ("record_id", "week", "project_id", "app", "reason", "file"));
CREATE TABLE "memory_skill" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "skill_type" varchar(16) NOT NULL, "text" text NOT NULL, "context" text NOT NULL, "tool_name" varchar(120) NOT NULL, "confidence" real NOT NULL, "times_succeeded" integer unsigned NOT NULL CHECK ("times_succeeded" >= 0), "promoted_at" datetime NULL, "author_id" bigint NOT NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "project_id" bigint NOT NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "memory_solution" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "summary" text NOT NULL, "key_insight" text NOT NULL, "code_snippet" text NOT NULL, "author_id" bigint NOT NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "problem_id" bigint NOT NULL UNIQUE REFERENCES "memory_record" ("id") DEFERRABLE INITIALLY DEFERRED, "project_id" bigint NOT NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED, "winning_attempt_id" bigint NULL REFERENCES "memory_attempt" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "memory_stoppedcall" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "at" datetime NOT NULL, "week" date NOT NULL, "pattern" varchar(12) NOT NULL, "app" text NOT NULL, "project_id" bigint NOT NULL, "rule_id" bigint NOT NULL);
CREATE TABLE "memory_unsettled" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "model" varchar(64) NOT NULL, "key" bigint NOT NULL, "uuid" char(32) NOT NULL UNIQUE, "record_type" varchar(20) NOT NULL, "record_id" bigint NOT NULL, "is_waiting" bool NOT NULL);
CREATE TABLE "memory_variable" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "source" varchar(12) NOT NULL, "source_set_at" datetime NULL, "checked_at" datetime NULL, "fresh_at" datetime NULL, "category" varchar(12) NOT NULL, "name" varchar(120) NOT NULL, "value" text NOT NULL, "description" text NOT NULL, "is_secret" bool NOT NULL, "author_id" bigint NOT NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "project_id" bigint NOT NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED, "source_set_by_id" bigint NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_variable_per_name" UNIQUE ("project_id", "category", "name"));
CREATE TABLE "memory_vector" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "shelf" smallint unsigned NOT NULL CHECK ("shelf" >= 0), "model" varchar(16) NOT NULL, "data" BLOB NOT NULL, "project_id" bigint NOT NULL, "record_id" bigint NOT NULL UNIQUE);
CREATE TABLE "memory_word" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "spelling" BLOB NOT NULL, "project_id" bigint NOT NULL, CONSTRAINT "one_row_per_word" UNIQUE ("spelling", "project_id"));
CREATE TABLE "oauth2_provider_accesstoken" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "token" text NOT NULL, "expires" datetime NOT NULL, "scope" text NOT NULL, "application_id" bigint NULL REFERENCES "oauth2_provider_application" ("id") DEFERRABLE INITIALLY DEFERRED, "user_id" integer NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "created" datetime NOT NULL, "updated" datetime NOT NULL, "source_refresh_token_id" bigint NULL UNIQUE REFERENCES "oauth2_provider_refreshtoken" ("id") DEFERRABLE INITIALLY DEFERRED, "id_token_id" bigint NULL UNIQUE REFERENCES "oauth2_provider_idtoken" ("id") DEFERRABLE INITIALLY DEFERRED, "token_checksum" varchar(64) NOT NULL UNIQUE, "resource" text NOT NULL CHECK ((JSON_VALID("resource") OR "resource" IS NULL)));
CREATE TABLE "oauth2_provider_application" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "redirect_uris" text NOT NULL, "client_type" varchar(32) NOT NULL, "authorization_grant_type" varchar(44) NOT NULL, "client_secret" varchar(255) NOT NULL, "name" varchar(255) NOT NULL, "user_id" integer NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "skip_authorization" bool NOT NULL, "created" datetime NOT NULL, "updated" datetime NOT NULL, "algorithm" varchar(5) NOT NULL, "post_logout_redirect_uris" text NOT NULL, "hash_client_secret" bool NOT NULL, "allowed_origins" text NOT NULL, "registration_source" varchar(32) NOT NULL, "cimd_expires_at" datetime NULL, "client_id" varchar(255) NOT NULL UNIQUE);
CREATE TABLE "oauth2_provider_devicegrant" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "device_code" varchar(100) NOT NULL, "user_code" varchar(100) NOT NULL, "interval" integer NOT NULL, "expires" datetime NOT NULL, "status" varchar(64) NOT NULL, "client_id" varchar(100) NOT NULL, "last_checked" datetime NOT NULL, "user_id" integer NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "scope" text NOT NULL, CONSTRAINT "oauth2_provider_devicegrant_unique_device_code" UNIQUE ("device_code"));
CREATE TABLE "oauth2_provider_grant" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "code" varchar(255) NOT NULL UNIQUE, "expires" datetime NOT NULL, "redirect_uri" text NOT NULL, "scope" text NOT NULL, "application_id" bigint NOT NULL REFERENCES "oauth2_provider_application" ("id") DEFERRABLE INITIALLY DEFERRED, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "created" datetime NOT NULL, "updated" datetime NOT NULL, "code_challenge" varchar(128) NOT NULL, "code_challenge_method" varchar(10) NOT NULL, "nonce" varchar(255) NOT NULL, "claims" text NOT NULL, "resource" text NOT NULL CHECK ((JSON_VALID("resource") OR "resource" IS NULL)));
CREATE TABLE "oauth2_provider_idtoken" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "jti" char(32) NOT NULL UNIQUE, "expires" datetime NOT NULL, "scope" text NOT NULL, "created" datetime NOT NULL, "updated" datetime NOT NULL, "application_id" bigint NULL REFERENCES "oauth2_provider_application" ("id") DEFERRABLE INITIALLY DEFERRED, "user_id" integer NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "oauth2_provider_refreshtoken" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "token" text NOT NULL, "access_token_id" bigint NULL UNIQUE REFERENCES "oauth2_provider_accesstoken" ("id") DEFERRABLE INITIALLY DEFERRED, "application_id" bigint NOT NULL REFERENCES "oauth2_provider_application" ("id") DEFERRABLE INITIALLY DEFERRED, "user_id" integer NOT NULL REFERENCES "auth_user" ("id") DEFERRABLE INITIALLY DEFERRED, "created" datetime NOT NULL, "updated" datetime NOT NULL, "revoked" datetime NULL, "token_family" char(32) NULL, "token_checksum" varchar(64) NOT NULL, "resource" text NOT NULL CHECK ((JSON_VALID("resource") OR "resource" IS NULL)));
CREATE TABLE "relay_device" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "handle" varchar(32) NOT NULL UNIQUE, "digest" varchar(64) NOT NULL UNIQUE, "note" varchar(120) NOT NULL, "name" varchar(40) NOT NULL, "agent" varchar(120) NOT NULL, "enrolled_at" datetime NOT NULL, "revoked_at" datetime NULL, "seen_at" datetime NULL, "was_connected" bool NOT NULL, "challenged_at" datetime NULL);
CREATE TABLE "relay_invite" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "digest" varchar(64) NOT NULL UNIQUE, "note" varchar(120) NOT NULL, "expires_at" datetime NOT NULL, "is_waiting" bool NOT NULL, "held_until" datetime NULL);
CREATE TABLE "review_dialog" ("digest" varchar(64) NOT NULL PRIMARY KEY, "item_id" bigint NOT NULL, "seen" varchar(32) NOT NULL, "window" varchar(64) NOT NULL, "walk" text NULL CHECK ((JSON_VALID("walk") OR "walk" IS NULL)), "issued_at" datetime NOT NULL);
CREATE TABLE "review_importentry" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "batch" char(32) NOT NULL, "key" varchar(24) NOT NULL, "data" text NOT NULL CHECK ((JSON_VALID("data") OR "data" IS NULL)), "is_link" bool NOT NULL, "is_left_out" bool NOT NULL, "is_done" bool NOT NULL, "record" char(32) NOT NULL, "staged_at" datetime NOT NULL, "change_id" bigint NULL, "project_id" bigint NOT NULL, "correction" text NULL CHECK ((JSON_VALID("correction") OR "correction" IS NULL)), "reworded_by_id" bigint NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "review_item" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "kind" varchar(20) NOT NULL, "summary" text NOT NULL, "details" text NOT NULL, "payload" text NOT NULL CHECK ((JSON_VALID("payload") OR "payload" IS NULL)), "fold" varchar(64) NOT NULL, "repeats" integer unsigned NOT NULL CHECK ("repeats" >= 0), "basis" varchar(32) NOT NULL, "group" varchar(64) NOT NULL, "status" varchar(10) NOT NULL, "decided_at" datetime NULL, "route" varchar(10) NOT NULL, "reason" text NOT NULL, "outcome" text NOT NULL, "about_id" bigint NULL REFERENCES "memory_record" ("id") DEFERRABLE INITIALLY DEFERRED, "author_id" bigint NOT NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "conflict_id" bigint NULL REFERENCES "memory_conflict" ("id") DEFERRABLE INITIALLY DEFERRED, "decided_by_id" bigint NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "project_id" bigint NOT NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED, "rule_id" bigint NULL REFERENCES "memory_rule" ("id") DEFERRABLE INITIALLY DEFERRED, "session_id" bigint NULL REFERENCES "memory_session" ("id") DEFERRABLE INITIALLY DEFERRED, "target_id" bigint NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED, "user_request" text NOT NULL);
CREATE TABLE "review_preference" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "key" varchar(40) NOT NULL UNIQUE, "value" text NOT NULL, "project_id" bigint NOT NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE "review_safeguards" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "mode" varchar(10) NOT NULL, "kinds" text NOT NULL CHECK ((JSON_VALID("kinds") OR "kinds" IS NULL)), "mode_set_at" datetime NULL, "approvals" bool NULL, "mode_set_by_id" bigint NULL REFERENCES "identity_author" ("id") DEFERRABLE INITIALLY DEFERRED, "project_id" bigint NOT NULL UNIQUE REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED, "user_request" text NOT NULL);
CREATE TABLE "review_tap" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "digest" varchar(64) NOT NULL UNIQUE, "item_id" bigint NOT NULL, "seen" varchar(32) NOT NULL, "window" varchar(64) NOT NULL, "expires_at" datetime NOT NULL);
CREATE TABLE "review_trustedapp" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "uuid" char(32) NOT NULL UNIQUE, "created_at" datetime NOT NULL, "updated_at" datetime NOT NULL, "shows" varchar(5) NOT NULL, "name" text NOT NULL, "is_sign_in" bool NOT NULL, "is_trusted" bool NOT NULL, "project_id" bigint NOT NULL REFERENCES "memory_project" ("id") DEFERRABLE INITIALLY DEFERRED, CONSTRAINT "one_word_per_app" UNIQUE ("shows", "name", "is_sign_in"));
CREATE INDEX "activity_of_author" ON "identity_activity" ("author_id", "wrote", "error", "at", "window", "tool");
CREATE INDEX "auth_group_permissions_group_id_b120cbf9" ON "auth_group_permissions" ("group_id");
CREATE UNIQUE INDEX "auth_group_permissions_group_id_permission_id_0cd325b0_uniq" ON "auth_group_permissions" ("group_id", "permission_id");
CREATE INDEX "auth_group_permissions_permission_id_84c5c92e" ON "auth_group_permissions" ("permission_id");
CREATE INDEX "auth_permission_content_type_id_2f476e4b" ON "auth_permission" ("content_type_id");
CREATE UNIQUE INDEX "auth_permission_content_type_id_codename_01ab375a_uniq" ON "auth_permission" ("content_type_id", "codename");
CREATE INDEX "auth_user_groups_group_id_97559544" ON "auth_user_groups" ("group_id");
CREATE INDEX "auth_user_groups_user_id_6a12ed8b" ON "auth_user_groups" ("user_id");
CREATE UNIQUE INDEX "auth_user_groups_user_id_group_id_94350c0c_uniq" ON "auth_user_groups" ("user_id", "group_id");
CREATE INDEX "auth_user_user_permissions_permission_id_1fbb5f2c" ON "auth_user_user_permissions" ("permission_id");
CREATE INDEX "auth_user_user_permissions_user_id_a95ead1b" ON "auth_user_user_permissions" ("user_id");
CREATE UNIQUE INDEX "auth_user_user_permissions_user_id_permission_id_14a6b632_uniq" ON "auth_user_user_permissions" ("user_id", "permission_id");
CREATE INDEX "change_event" ON "memory_change" ("event", "recorded_at");
CREATE INDEX "change_order" ON "memory_change" ("clock");
CREATE INDEX "change_order_in_project" ON "memory_change" ("project_id", "clock");
CREATE INDEX "change_timeline" ON "memory_change" ("project_id", "happened_at", "author_id", "event");
CREATE INDEX "conflict_open" ON "memory_conflict" ("project_id", "status");
CREATE INDEX "django_admin_log_content_type_id_c4bce8eb" ON "django_admin_log" ("content_type_id");
CREATE INDEX "django_admin_log_user_id_c564eba6" ON "django_admin_log" ("user_id");
CREATE UNIQUE INDEX "django_content_type_app_label_model_76bd3d3b_uniq" ON "django_content_type" ("app_label", "model");
CREATE INDEX "django_session_expire_date_a5c62663" ON "django_session" ("expire_date");
CREATE INDEX "entry_known" ON "review_importentry" ("project_id", "key");
CREATE INDEX "entry_of_batch" ON "review_importentry" ("batch", "is_done");
CREATE INDEX "identity_activity_at_a5d670ea" ON "identity_activity" ("at");
CREATE INDEX "identity_credentialname_credential_id_3ab35bf9" ON "identity_credentialname" ("credential_id");
CREATE INDEX "item_imports" ON "review_item" ("kind") WHERE "kind" = 'import';
CREATE INDEX "item_of_kind" ON "review_item" ("project_id", "kind", "status");
CREATE INDEX "item_waiting" ON "review_item" ("project_id", "status");
CREATE INDEX "memory_alert_cause_id_606c226c" ON "memory_alert" ("cause_id");
CREATE INDEX "memory_alert_component_id_1d74e6fc" ON "memory_alert" ("component_id");
CREATE INDEX "memory_alert_project_id_9aa9ce9d" ON "memory_alert" ("project_id");
CREATE INDEX "memory_alert_todo_id_2e4baed1" ON "memory_alert" ("todo_id");
CREATE INDEX "memory_attachment_component_id_601e50d4" ON "memory_attachment" ("component_id");
CREATE INDEX "memory_attachment_problem_id_93a765d0" ON "memory_attachment" ("problem_id");
CREATE INDEX "memory_attachment_project_id_edfa6ec9" ON "memory_attachment" ("project_id");
CREATE INDEX "memory_attempt_parent_id_1a3b4879" ON "memory_attempt" ("parent_id");
CREATE INDEX "memory_attempt_problem_id_c45c969f" ON "memory_attempt" ("problem_id");
CREATE INDEX "memory_attempt_project_id_fc9541f9" ON "memory_attempt" ("project_id");
CREATE INDEX "memory_bulkjob_project_id_b53a651c" ON "memory_bulkjob" ("project_id");
CREATE INDEX "memory_change_author_id_44f1e7f3" ON "memory_change" ("author_id");
CREATE INDEX "memory_change_batch_925170b7" ON "memory_change" ("batch");
CREATE INDEX "memory_change_project_id_e559565c" ON "memory_change" ("project_id");
CREATE INDEX "memory_change_session_id_861f72fe" ON "memory_change" ("session_id");
CREATE INDEX "memory_claim_project_id_39679f64" ON "memory_claim" ("project_id");
CREATE INDEX "memory_claim_session_id_d386aeef" ON "memory_claim" ("session_id");
CREATE INDEX "memory_component_parent_id_9ac66844" ON "memory_component" ("parent_id");
CREATE INDEX "memory_component_project_id_ee1b4131" ON "memory_component" ("project_id");
CREATE INDEX "memory_conflict_newer_id_ea94e7e5" ON "memory_conflict" ("newer_id");
CREATE INDEX "memory_folder_project_id_c9a31c53" ON "memory_folder" ("project_id");
CREATE INDEX "memory_handoff_picked_up_in_id_d2213737" ON "memory_handoff" ("picked_up_in_id");
CREATE INDEX "memory_handoff_project_id_586866b2" ON "memory_handoff" ("project_id");
CREATE INDEX "memory_handoff_todo_id_e7a277d3" ON "memory_handoff" ("todo_id");
CREATE INDEX "memory_link_from_component_id_85bf2ae0" ON "memory_link" ("from_component_id");
CREATE INDEX "memory_link_from_record_id_c6b3bd0f" ON "memory_link" ("from_record_id");
CREATE INDEX "memory_link_project_id_87c9ed56" ON "memory_link" ("project_id");
CREATE INDEX "memory_link_to_component_id_0a827887" ON "memory_link" ("to_component_id");
CREATE INDEX "memory_link_to_project_id_e937092f" ON "memory_link" ("to_project_id");
CREATE INDEX "memory_link_to_record_id_dc6e2a96" ON "memory_link" ("to_record_id");
CREATE INDEX "memory_method_component_id_5de0af17" ON "memory_method" ("component_id");
CREATE INDEX "memory_mute_project_id_a28b345f" ON "memory_mute" ("project_id");
CREATE INDEX "memory_mute_target_id_5036a8ca" ON "memory_mute" ("target_id");
CREATE INDEX "memory_namedfile_record_id_550587e1" ON "memory_namedfile" ("record_id");
CREATE INDEX "memory_note_project_id_9800fcd3" ON "memory_note" ("project_id");
CREATE INDEX "memory_note_session_id_2bfbebb5" ON "memory_note" ("session_id");
CREATE INDEX "memory_recentwrite_expires_at_e6a5c2ce" ON "memory_recentwrite" ("expires_at");
CREATE INDEX "memory_record_component_id_c738f7af" ON "memory_record" ("component_id");
CREATE INDEX "memory_rowchange_change_id_b264c65c" ON "memory_rowchange" ("change_id");
CREATE INDEX "memory_rowchange_subject_36a42ccc" ON "memory_rowchange" ("subject");
CREATE INDEX "memory_rule_project_id_c07333e0" ON "memory_rule" ("project_id");
CREATE INDEX "memory_session_author_id_054c080d" ON "memory_session" ("author_id");
CREATE INDEX "memory_session_project_id_554765d6" ON "memory_session" ("project_id");
CREATE INDEX "memory_skill_project_id_5cf60995" ON "memory_skill" ("project_id");
CREATE INDEX "memory_solution_project_id_b324628c" ON "memory_solution" ("project_id");
CREATE INDEX "memory_solution_winning_attempt_id_9281b126" ON "memory_solution" ("winning_attempt_id");
CREATE INDEX "memory_vector_model_65f16f88" ON "memory_vector" ("model");
CREATE INDEX "named_file" ON "memory_namedfile" ("name", "project_id", "record_id");
CREATE INDEX "oauth2_prov_token_f_996e8a_idx" ON "oauth2_provider_refreshtoken" ("token_family");
CREATE INDEX "oauth2_provider_accesstoken_application_id_b22886e1" ON "oauth2_provider_accesstoken" ("application_id");
CREATE INDEX "oauth2_provider_accesstoken_user_id_6e4c9a65" ON "oauth2_provider_accesstoken" ("user_id");
CREATE INDEX "oauth2_provider_application_client_secret_53133678" ON "oauth2_provider_application" ("client_secret");
CREATE INDEX "oauth2_provider_application_user_id_79829054" ON "oauth2_provider_application" ("user_id");
CREATE INDEX "oauth2_provider_devicegrant_client_id_229dd06d" ON "oauth2_provider_devicegrant" ("client_id");
CREATE INDEX "oauth2_provider_devicegrant_user_id_1cec5156" ON "oauth2_provider_devicegrant" ("user_id");
CREATE INDEX "oauth2_provider_grant_application_id_81923564" ON "oauth2_provider_grant" ("application_id");
CREATE INDEX "oauth2_provider_grant_user_id_e8f62af8" ON "oauth2_provider_grant" ("user_id");
CREATE INDEX "oauth2_provider_idtoken_application_id_08c5ff4f" ON "oauth2_provider_idtoken" ("application_id");
CREATE INDEX "oauth2_provider_idtoken_user_id_dd512b59" ON "oauth2_provider_idtoken" ("user_id");
CREATE INDEX "oauth2_provider_refreshtoken_application_id_2d1c311b" ON "oauth2_provider_refreshtoken" ("application_id");
CREATE UNIQUE INDEX "oauth2_provider_refreshtoken_token_checksum_revoked_46c81d1d_uniq" ON "oauth2_provider_refreshtoken" ("token_checksum", "revoked");
CREATE INDEX "oauth2_provider_refreshtoken_user_id_da837fce" ON "oauth2_provider_refreshtoken" ("user_id");
CREATE UNIQUE INDEX "one_live_link" ON "memory_link" ("key") WHERE "removed_at" IS NULL;
CREATE UNIQUE INDEX "one_open_session" ON "memory_session" ("window", "project_id") WHERE "closed_at" IS NULL;
CREATE UNIQUE INDEX "one_parent_todo" ON "memory_link" ("from_record_id") WHERE ("link_type" = 'subtask_of' AND "removed_at" IS NULL);
CREATE UNIQUE INDEX "one_pending_item" ON "review_item" ("project_id", "fold") WHERE "status" = 'pending';
CREATE UNIQUE INDEX "one_successor" ON "memory_link" ("to_record_id") WHERE ("link_type" = 'supersedes' AND "removed_at" IS NULL);
CREATE INDEX "record_by_status" ON "memory_record" ("project_id", "kind", "status", "number");
CREATE INDEX "record_by_tagger" ON "memory_record" ("project_id", "kind", "source_set_by_id", "weight", "created_at") WHERE "source_set_by_id" IS NOT NULL;
CREATE INDEX "record_formerly" ON "memory_record" ("former_number") WHERE "former_number" IS NOT NULL;
CREATE INDEX "record_from_instructions" ON "memory_record" ("project_id", "kind", "pinned_at", "created_at") WHERE NOT ("instruction_files" = '[]');
CREATE INDEX "record_logged_or_commit" ON "memory_record" ("project_id", "kind", "from_git", "created_at", "id");
CREATE INDEX "record_newest" ON "memory_record" ("created_at");
CREATE INDEX "record_newest_in_project" ON "memory_record" ("project_id", "created_at");
CREATE INDEX "record_newest_of_kind" ON "memory_record" ("project_id", "kind", "created_at", "id");
CREATE INDEX "record_open_work" ON "memory_record" ("project_id", "kind", "pressure", "created_at", "id");
CREATE INDEX "record_pinned" ON "memory_record" ("project_id", "pinned_at") WHERE "pinned_at" IS NOT NULL;
CREATE INDEX "record_replaced" ON "memory_record" ("replaced_by_id") WHERE "replaced_by_id" IS NOT NULL;
CREATE INDEX "record_replaced_of_kind" ON "memory_record" ("project_id", "kind", "replaced_by_id") WHERE "replaced_by_id" IS NOT NULL;
CREATE INDEX "record_stale" ON "memory_record" ("project_id", "fresh_at") WHERE "fresh_at" IS NOT NULL;
CREATE INDEX "record_weighty" ON "memory_record" ("project_id", "kind", "weight", "created_at");
CREATE INDEX "review_item_about_id_06874ae2" ON "review_item" ("about_id");
CREATE INDEX "review_item_conflict_id_74007090" ON "review_item" ("conflict_id");
CREATE INDEX "review_item_rule_id_34043887" ON "review_item" ("rule_id");
CREATE INDEX "review_item_session_id_1f0d314d" ON "review_item" ("session_id");
CREATE INDEX "review_item_target_id_eda14653" ON "review_item" ("target_id");
CREATE INDEX "review_preference_project_id_923dea07" ON "review_preference" ("project_id");
CREATE INDEX "review_trustedapp_project_id_f9eaea2c" ON "review_trustedapp" ("project_id");
CREATE INDEX "rowchange_earlier" ON "memory_rowchange" ("project_id", "record_type") WHERE "before" IS NOT NULL;
CREATE INDEX "rowchange_gone" ON "memory_rowchange" ("model", "key") WHERE "after" IS NULL;
CREATE INDEX "rowchange_project" ON "memory_rowchange" ("project_id", "change_id");
CREATE INDEX "rowchange_record" ON "memory_rowchange" ("record_type", "record_id");
CREATE INDEX "session_to_offer" ON "memory_session" ("closed_at") WHERE (NOT "housekeeping" AND NOT "offered");
CREATE INDEX "showing_in_week" ON "memory_showing" ("project_id", "week");
CREATE INDEX "stopped_in_project" ON "memory_stoppedcall" ("project_id", "week");
CREATE INDEX "success_index" ON "django_q_task" ("group", "name", "func") WHERE "success";
INSERT INTO "auth_permission" VALUES
(1, 1, 'add_device', 'Can add device'),
(2, 1, 'change_device', 'Can change device'),
(3, 1, 'delete_device', 'Can delete device'),
(4, 1, 'view_device', 'Can view device'),
(5, 2, 'add_invite', 'Can add invite'),
(6, 2, 'change_invite', 'Can change invite'),
(7, 2, 'delete_invite', 'Can delete invite'),
(8, 2, 'view_invite', 'Can view invite'),
(9, 3, 'add_dialog', 'Can add dialog'),
(10, 3, 'change_dialog', 'Can change dialog'),
(11, 3, 'delete_dialog', 'Can delete dialog'),
(12, 3, 'view_dialog', 'Can view dialog'),
(13, 4, 'add_tap', 'Can add tap'),
(14, 4, 'change_tap', 'Can change tap'),
(15, 4, 'delete_tap', 'Can delete tap'),
(16, 4, 'view_tap', 'Can view tap'),
(17, 5, 'add_preference', 'Can add preference'),
(18, 5, 'change_preference', 'Can change preference'),
(19, 5, 'delete_preference', 'Can delete preference'),
(20, 5, 'view_preference', 'Can view preference'),
(21, 6, 'add_safeguards', 'Can add setting'),
(22, 6, 'change_safeguards', 'Can change setting'),
(23, 6, 'delete_safeguards', 'Can delete setting'),
(24, 6, 'view_safeguards', 'Can view setting'),
(25, 7, 'add_importentry', 'Can add import entry'),
(26, 7, 'change_importentry', 'Can change import entry'),
(27, 7, 'delete_importentry', 'Can delete import entry'),
(28, 7, 'view_importentry', 'Can view import entry'),
(29, 8, 'add_item', 'Can add review item'),
(30, 8, 'change_item', 'Can change review item'),
(31, 8, 'delete_item', 'Can delete review item'),
(32, 8, 'view_item', 'Can view review item'),
(33, 9, 'add_trustedapp', 'Can add trusted app'),
(34, 9, 'change_trustedapp', 'Can change trusted app'),
(35, 9, 'delete_trustedapp', 'Can delete trusted app'),
(36, 9, 'view_trustedapp', 'Can view trusted app'),
(37, 10, 'add_counter', 'Can add counter'),
(38, 10, 'change_counter', 'Can change counter'),
(39, 10, 'delete_counter', 'Can delete counter'),
(40, 10, 'view_counter', 'Can view counter'),
(41, 11, 'add_format', 'Can add format'),
(42, 11, 'change_format', 'Can change format'),
(43, 11, 'delete_format', 'Can delete format'),
(44, 11, 'view_format', 'Can view format'),
(45, 12, 'add_rowchange', 'Can add row change'),
(46, 12, 'change_rowchange', 'Can change row change'),
(47, 12, 'delete_rowchange', 'Can delete row change'),
(48, 12, 'view_rowchange', 'Can view row change'),
(49, 13, 'add_project', 'Can add project'),
(50, 13, 'change_project', 'Can change project'),
(51, 13, 'delete_project', 'Can delete project'),
(52, 13, 'view_project', 'Can view project'),
(53, 14, 'add_change', 'Can add change'),
(54, 14, 'change_change', 'Can change change'),
(55, 14, 'delete_change', 'Can delete change'),
(56, 14, 'view_change', 'Can view change'),
(57, 15, 'add_component', 'Can add component'),
(58, 15, 'change_component', 'Can change component'),
(59, 15, 'delete_component', 'Can delete component'),
(60, 15, 'view_component', 'Can view component'),
(61, 16, 'add_leftover', 'Can add leftover'),
(62, 16, 'change_leftover', 'Can change leftover'),
(63, 16, 'delete_leftover', 'Can delete leftover'),
(64, 16, 'view_leftover', 'Can view leftover'),
(65, 17, 'add_method', 'Can add method'),
(66, 17, 'change_method', 'Can change method'),
(67, 17, 'delete_method', 'Can delete method'),
(68, 17, 'view_method', 'Can view method'),
(69, 18, 'add_formerfile', 'Can add former file'),
(70, 18, 'change_formerfile', 'Can change former file'),
(71, 18, 'delete_formerfile', 'Can delete former file'),
(72, 18, 'view_formerfile', 'Can view former file'),
(73, 19, 'add_folder', 'Can add folder'),
(74, 19, 'change_folder', 'Can change folder'),
(75, 19, 'delete_folder', 'Can delete folder'),
(76, 19, 'view_folder', 'Can view folder'),
(77, 20, 'add_capturedcommit', 'Can add captured commit'),
(78, 20, 'change_capturedcommit', 'Can change captured commit'),
(79, 20, 'delete_capturedcommit', 'Can delete captured commit'),
(80, 20, 'view_capturedcommit', 'Can view captured commit'),
(81, 21, 'add_capture', 'Can add git capture'),
(82, 21, 'change_capture', 'Can change git capture'),
(83, 21, 'delete_capture', 'Can delete git capture'),
(84, 21, 'view_capture', 'Can view git capture'),
(85, 22, 'add_recentwrite', 'Can add recent write'),
(86, 22, 'change_recentwrite', 'Can change recent write'),
(87, 22, 'delete_recentwrite', 'Can delete recent write'),
(88, 22, 'view_recentwrite', 'Can view recent write'),
(89, 23, 'add_record', 'Can add record'),
(90, 23, 'change_record', 'Can change record'),
(91, 23, 'delete_record', 'Can delete record'),
(92, 23, 'view_record', 'Can view record'),
(93, 24, 'add_link', 'Can add link'),
(94, 24, 'change_link', 'Can change link'),
(95, 24, 'delete_link', 'Can delete link'),
(96, 24, 'view_link', 'Can view link'),
(97, 25, 'add_handoff', 'Can add handoff'),
(98, 25, 'change_handoff', 'Can change handoff'),
(99, 25, 'delete_handoff', 'Can delete handoff'),
(100, 25, 'view_handoff', 'Can view handoff'),
(101, 26, 'add_conflict', 'Can add conflict'),
(102, 26, 'change_conflict', 'Can change conflict'),
(103, 26, 'delete_conflict', 'Can delete conflict'),
(104, 26, 'view_conflict', 'Can view conflict'),
(105, 27, 'add_attempt', 'Can add attempt'),
(106, 27, 'change_attempt', 'Can change attempt'),
(107, 27, 'delete_attempt', 'Can delete attempt'),
(108, 27, 'view_attempt', 'Can view attempt'),
(109, 28, 'add_attachment', 'Can add attachment'),
(110, 28, 'change_attachment', 'Can change attachment'),
(111, 28, 'delete_attachment', 'Can delete attachment'),
(112, 28, 'view_attachment', 'Can view attachment'),
(113, 29, 'add_alert', 'Can add alert'),
(114, 29, 'change_alert', 'Can change alert'),
(115, 29, 'delete_alert', 'Can delete alert'),
(116, 29, 'view_alert', 'Can view alert'),
(117, 30, 'add_revision', 'Can add revision'),
(118, 30, 'change_revision', 'Can change revision'),
(119, 30, 'delete_revision', 'Can delete revision'),
(120, 30, 'view_revision', 'Can view revision'),
(121, 31, 'add_rule', 'Can add rule'),
(122, 31, 'change_rule', 'Can change rule'),
(123, 31, 'delete_rule', 'Can delete rule'),
(124, 31, 'view_rule', 'Can view rule'),
(125, 32, 'add_session', 'Can add session'),
(126, 32, 'change_session', 'Can change session'),
(127, 32, 'delete_session', 'Can delete session'),
(128, 32, 'view_session', 'Can view session'),
(129, 33, 'add_note', 'Can add note'),
(130, 33, 'change_note', 'Can change note'),
(131, 33, 'delete_note', 'Can delete note'),
(132, 33, 'view_note', 'Can view note'),
(133, 34, 'add_claim', 'Can add claim'),
(134, 34, 'change_claim', 'Can change claim'),
(135, 34, 'delete_claim', 'Can delete claim'),
(136, 34, 'view_claim', 'Can view claim'),
(137, 35, 'add_skill', 'Can add skill'),
(138, 35, 'change_skill', 'Can change skill'),
(139, 35, 'delete_skill', 'Can delete skill'),
(140, 35, 'view_skill', 'Can view skill'),
(141, 36, 'add_solution', 'Can add solution'),
(142, 36, 'change_solution', 'Can change solution'),
(143, 36, 'delete_solution', 'Can delete solution'),
(144, 36, 'view_solution', 'Can view solution'),
(145, 37, 'add_variable', 'Can add variable'),
(146, 37, 'change_variable', 'Can change variable'),
(147, 37, 'delete_variable', 'Can delete variable'),
(148, 37, 'view_variable', 'Can view variable'),
(149, 38, 'add_vector', 'Can add vector'),
(150, 38, 'change_vector', 'Can change vector'),
(151, 38, 'delete_vector', 'Can delete vector'),
(152, 38, 'view_vector', 'Can view vector'),
(153, 39, 'add_namedfile', 'Can add named file'),
(154, 39, 'change_namedfile', 'Can change named file'),
(155, 39, 'delete_namedfile', 'Can delete named file'),
(156, 39, 'view_namedfile', 'Can view named file'),
(157, 40, 'add_word', 'Can add word'),
(158, 40, 'change_word', 'Can change word'),
(159, 40, 'delete_word', 'Can delete word'),
(160, 40, 'view_word', 'Can view word'),
(161, 41, 'add_stoppedcall', 'Can add stopped call'),
(162, 41, 'change_stoppedcall', 'Can change stopped call'),
(163, 41, 'delete_stoppedcall', 'Can delete stopped call'),
(164, 41, 'view_stoppedcall', 'Can view stopped call'),
(165, 42, 'add_delivery', 'Can add delivery'),
(166, 42, 'change_delivery', 'Can change delivery'),
(167, 42, 'delete_delivery', 'Can delete delivery'),
(168, 42, 'view_delivery', 'Can view delivery'),
(169, 43, 'add_mute', 'Can add mute'),
(170, 43, 'change_mute', 'Can change mute'),
(171, 43, 'delete_mute', 'Can delete mute'),
(172, 43, 'view_mute', 'Can view mute'),
(173, 44, 'add_showing', 'Can add showing'),
(174, 44, 'change_showing', 'Can change showing'),
(175, 44, 'delete_showing', 'Can delete showing'),
(176, 44, 'view_showing', 'Can view showing'),
(177, 45, 'add_logposition', 'Can add log position'),
(178, 45, 'change_logposition', 'Can change log position'),
(179, 45, 'delete_logposition', 'Can delete log position'),
(180, 45, 'view_logposition', 'Can view log position'),
(181, 46, 'add_unsettled', 'Can add unsettled row'),
(182, 46, 'change_unsettled', 'Can change unsettled row'),
(183, 46, 'delete_unsettled', 'Can delete unsettled row'),
(184, 46, 'view_unsettled', 'Can view unsettled row'),
(185, 47, 'add_bulkjob', 'Can add bulk job'),
(186, 47, 'change_bulkjob', 'Can change bulk job'),
(187, 47, 'delete_bulkjob', 'Can delete bulk job'),
(188, 47, 'view_bulkjob', 'Can view bulk job'),
(189, 48, 'add_pause', 'Can add pause'),
(190, 48, 'change_pause', 'Can change pause'),
(191, 48, 'delete_pause', 'Can delete pause'),
(192, 48, 'view_pause', 'Can view pause'),
(193, 49, 'add_signinlink', 'Can add sign in link'),
(194, 49, 'change_signinlink', 'Can change sign in link'),
(195, 49, 'delete_signinlink', 'Can delete sign in link'),
(196, 49, 'view_signinlink', 'Can view sign in link'),
(197, 50, 'add_author', 'Can add author'),
(198, 50, 'change_author', 'Can change author'),
(199, 50, 'delete_author', 'Can delete author'),
(200, 50, 'view_author', 'Can view author'),
(201, 51, 'add_activity', 'Can add activity'),
(202, 51, 'change_activity', 'Can change activity'),
(203, 51, 'delete_activity', 'Can delete activity'),
(204, 51, 'view_activity', 'Can view activity'),
(205, 52, 'add_accesssetting', 'Can add access setting'),
(206, 52, 'change_accesssetting', 'Can change access setting'),
(207, 52, 'delete_accesssetting', 'Can delete access setting'),
(208, 52, 'view_accesssetting', 'Can view access setting'),
(209, 53, 'add_passphrasemiss', 'Can add passphrase miss'),
(210, 53, 'change_passphrasemiss', 'Can change passphrase miss'),
(211, 53, 'delete_passphrasemiss', 'Can delete passphrase miss'),
(212, 53, 'view_passphrasemiss', 'Can view passphrase miss'),
(213, 54, 'add_credential', 'Can add credential'),
(214, 54, 'change_credential', 'Can change credential'),
(215, 54, 'delete_credential', 'Can delete credential'),
(216, 54, 'view_credential', 'Can view credential'),
(217, 55, 'add_credentialname', 'Can add credential name'),
(218, 55, 'change_credentialname', 'Can change credential name'),
(219, 55, 'delete_credentialname', 'Can delete credential name'),
(220, 55, 'view_credentialname', 'Can view credential name'),
(221, 56, 'add_pairingcode', 'Can add pairing code'),
(222, 56, 'change_pairingcode', 'Can change pairing code'),
(223, 56, 'delete_pairingcode', 'Can delete pairing code'),
(224, 56, 'view_pairingcode', 'Can view pairing code'),
(225, 57, 'add_phone', 'Can add phone'),
(226, 57, 'change_phone', 'Can change phone'),
(227, 57, 'delete_phone', 'Can delete phone'),
(228, 57, 'view_phone', 'Can view phone'),
(229, 58, 'add_ratecount', 'Can add rate count'),
(230, 58, 'change_ratecount', 'Can change rate count'),
(231, 58, 'delete_ratecount', 'Can delete rate count'),
(232, 58, 'view_ratecount', 'Can view rate count'),
(233, 59, 'add_sharedvalue', 'Can add shared value'),
(234, 59, 'change_sharedvalue', 'Can change shared value'),
(235, 59, 'delete_sharedvalue', 'Can delete shared value'),
(236, 59, 'view_sharedvalue', 'Can view shared value'),
(237, 60, 'add_application', 'Can add application'),
(238, 60, 'change_application', 'Can change application'),
(239, 60, 'delete_application', 'Can delete application'),
(240, 60, 'view_application', 'Can view application'),
(241, 61, 'add_accesstoken', 'Can add access token'),
(242, 61, 'change_accesstoken', 'Can change access token'),
(243, 61, 'delete_accesstoken', 'Can delete access token'),
(244, 61, 'view_accesstoken', 'Can view access token'),
(245, 62, 'add_grant', 'Can add grant'),
(246, 62, 'change_grant', 'Can change grant'),
(247, 62, 'delete_grant', 'Can delete grant'),
(248, 62, 'view_grant', 'Can view grant'),
(249, 63, 'add_refreshtoken', 'Can add refresh token'),
(250, 63, 'change_refreshtoken', 'Can change refresh token'),
(251, 63, 'delete_refreshtoken', 'Can delete refresh token'),
(252, 63, 'view_refreshtoken', 'Can view refresh token'),
(253, 64, 'add_idtoken', 'Can add id token'),
(254, 64, 'change_idtoken', 'Can change id token'),
(255, 64, 'delete_idtoken', 'Can delete id token'),
(256, 64, 'view_idtoken', 'Can view id token'),
(257, 65, 'add_devicegrant', 'Can add device grant'),
(258, 65, 'change_devicegrant', 'Can change device grant'),
(259, 65, 'delete_devicegrant', 'Can delete device grant'),
(260, 65, 'view_devicegrant', 'Can view device grant'),
(261, 66, 'add_schedule', 'Can add Scheduled task'),
(262, 66, 'change_schedule', 'Can change Scheduled task'),
(263, 66, 'delete_schedule', 'Can delete Scheduled task'),
(264, 66, 'view_schedule', 'Can view Scheduled task'),
(265, 67, 'add_task', 'Can add Task'),
(266, 67, 'change_task', 'Can change Task'),
(267, 67, 'delete_task', 'Can delete Task'),
(268, 67, 'view_task', 'Can view Task'),
(269, 68, 'add_failure', 'Can add Failed task'),
(270, 68, 'change_failure', 'Can change Failed task'),
(271, 68, 'delete_failure', 'Can delete Failed task'),
(272, 68, 'view_failure', 'Can view Failed task'),
(273, 69, 'add_success', 'Can add Successful task'),
(274, 69, 'change_success', 'Can change Successful task'),
(275, 69, 'delete_success', 'Can delete Successful task'),
(276, 69, 'view_success', 'Can view Successful task'),
(277, 70, 'add_ormq', 'Can add Queued task'),
(278, 70, 'change_ormq', 'Can change Queued task'),
(279, 70, 'delete_ormq', 'Can delete Queued task'),
(280, 70, 'view_ormq', 'Can view Queued task'),
(281, 71, 'add_logentry', 'Can add log entry'),
(282, 71, 'change_logentry', 'Can change log entry'),
(283, 71, 'delete_logentry', 'Can delete log entry'),
(284, 71, 'view_logentry', 'Can view log entry'),
(285, 72, 'add_permission', 'Can add permission'),
(286, 72, 'change_permission', 'Can change permission'),
(287, 72, 'delete_permission', 'Can delete permission'),
(288, 72, 'view_permission', 'Can view permission'),
(289, 73, 'add_group', 'Can add group'),
(290, 73, 'change_group', 'Can change group'),
(291, 73, 'delete_group', 'Can delete group'),
(292, 73, 'view_group', 'Can view group'),
(293, 74, 'add_user', 'Can add user'),
(294, 74, 'change_user', 'Can change user'),
(295, 74, 'delete_user', 'Can delete user'),
(296, 74, 'view_user', 'Can view user'),
(297, 75, 'add_contenttype', 'Can add content type'),
(298, 75, 'change_contenttype', 'Can change content type'),
(299, 75, 'delete_contenttype', 'Can delete content type'),
(300, 75, 'view_contenttype', 'Can view content type'),
(301, 76, 'add_session', 'Can add session'),
(302, 76, 'change_session', 'Can change session'),
(303, 76, 'delete_session', 'Can delete session'),
(304, 76, 'view_session', 'Can view session');
INSERT INTO "django_content_type" VALUES
(1, 'relay', 'device'),
(2, 'relay', 'invite'),
(3, 'review', 'dialog'),
(4, 'review', 'tap'),
(5, 'review', 'preference'),
(6, 'review', 'safeguards'),
(7, 'review', 'importentry'),
(8, 'review', 'item'),
(9, 'review', 'trustedapp'),
(10, 'memory', 'counter'),
(11, 'memory', 'format'),
(12, 'memory', 'rowchange'),
(13, 'memory', 'project'),
(14, 'memory', 'change'),
(15, 'memory', 'component'),
(16, 'memory', 'leftover'),
(17, 'memory', 'method'),
(18, 'memory', 'formerfile'),
(19, 'memory', 'folder'),
(20, 'memory', 'capturedcommit'),
(21, 'memory', 'capture'),
(22, 'memory', 'recentwrite'),
(23, 'memory', 'record'),
(24, 'memory', 'link'),
(25, 'memory', 'handoff'),
(26, 'memory', 'conflict'),
(27, 'memory', 'attempt'),
(28, 'memory', 'attachment'),
(29, 'memory', 'alert'),
(30, 'memory', 'revision'),
(31, 'memory', 'rule'),
(32, 'memory', 'session'),
(33, 'memory', 'note'),
(34, 'memory', 'claim'),
(35, 'memory', 'skill'),
(36, 'memory', 'solution'),
(37, 'memory', 'variable'),
(38, 'memory', 'vector'),
(39, 'memory', 'namedfile'),
(40, 'memory', 'word'),
(41, 'memory', 'stoppedcall'),
(42, 'memory', 'delivery'),
(43, 'memory', 'mute'),
(44, 'memory', 'showing'),
(45, 'memory', 'logposition'),
(46, 'memory', 'unsettled'),
(47, 'memory', 'bulkjob'),
(48, 'identity', 'pause'),
(49, 'identity', 'signinlink'),
(50, 'identity', 'author'),
(51, 'identity', 'activity'),
(52, 'identity', 'accesssetting'),
(53, 'identity', 'passphrasemiss'),
(54, 'identity', 'credential'),
(55, 'identity', 'credentialname'),
(56, 'identity', 'pairingcode'),
(57, 'identity', 'phone'),
(58, 'identity', 'ratecount'),
(59, 'identity', 'sharedvalue'),
(60, 'oauth2_provider', 'application'),
(61, 'oauth2_provider', 'accesstoken'),
(62, 'oauth2_provider', 'grant'),
(63, 'oauth2_provider', 'refreshtoken'),
(64, 'oauth2_provider', 'idtoken'),
(65, 'oauth2_provider', 'devicegrant'),
(66, 'django_q', 'schedule'),
(67, 'django_q', 'task'),
(68, 'django_q', 'failure'),
(69, 'django_q', 'success'),
(70, 'django_q', 'ormq'),
(71, 'admin', 'logentry'),
(72, 'auth', 'permission'),
(73, 'auth', 'group'),
(74, 'auth', 'user'),
(75, 'contenttypes', 'contenttype'),
(76, 'sessions', 'session');
INSERT INTO "django_migrations" VALUES
(1, 'contenttypes', '0001_initial', CURRENT_TIMESTAMP),
(2, 'auth', '0001_initial', CURRENT_TIMESTAMP),
(3, 'admin', '0001_initial', CURRENT_TIMESTAMP),
(4, 'admin', '0002_logentry_remove_auto_add', CURRENT_TIMESTAMP),
(5, 'admin', '0003_logentry_add_action_flag_choices', CURRENT_TIMESTAMP),
(6, 'contenttypes', '0002_remove_content_type_name', CURRENT_TIMESTAMP),
(7, 'auth', '0002_alter_permission_name_max_length', CURRENT_TIMESTAMP),
(8, 'auth', '0003_alter_user_email_max_length', CURRENT_TIMESTAMP),
(9, 'auth', '0004_alter_user_username_opts', CURRENT_TIMESTAMP),
(10, 'auth', '0005_alter_user_last_login_null', CURRENT_TIMESTAMP),
(11, 'auth', '0006_require_contenttypes_0002', CURRENT_TIMESTAMP),
(12, 'auth', '0007_alter_validators_add_error_messages', CURRENT_TIMESTAMP),
(13, 'auth', '0008_alter_user_username_max_length', CURRENT_TIMESTAMP),
(14, 'auth', '0009_alter_user_last_name_max_length', CURRENT_TIMESTAMP),
(15, 'auth', '0010_alter_group_name_max_length', CURRENT_TIMESTAMP),
(16, 'auth', '0011_update_proxy_permissions', CURRENT_TIMESTAMP),
(17, 'auth', '0012_alter_user_first_name_max_length', CURRENT_TIMESTAMP),
(18, 'django_q', '0001_initial', CURRENT_TIMESTAMP),
(19, 'django_q', '0002_auto_20150630_1624', CURRENT_TIMESTAMP),
(20, 'django_q', '0003_auto_20150708_1326', CURRENT_TIMESTAMP),
(21, 'django_q', '0004_auto_20150710_1043', CURRENT_TIMESTAMP),
(22, 'django_q', '0005_auto_20150718_1506', CURRENT_TIMESTAMP),
(23, 'django_q', '0006_auto_20150805_1817', CURRENT_TIMESTAMP),
(24, 'django_q', '0007_ormq', CURRENT_TIMESTAMP),
(25, 'django_q', '0008_auto_20160224_1026', CURRENT_TIMESTAMP),
(26, 'django_q', '0009_auto_20171009_0915', CURRENT_TIMESTAMP),
(27, 'django_q', '0010_auto_20200610_0856', CURRENT_TIMESTAMP),
(28, 'django_q', '0011_auto_20200628_1055', CURRENT_TIMESTAMP),
(29, 'django_q', '0012_auto_20200702_1608', CURRENT_TIMESTAMP),
(30, 'django_q', '0013_task_attempt_count', CURRENT_TIMESTAMP),
(31, 'django_q', '0014_schedule_cluster', CURRENT_TIMESTAMP),
(32, 'django_q', '0015_alter_schedule_schedule_type', CURRENT_TIMESTAMP),
(33, 'django_q', '0016_schedule_intended_date_kwarg', CURRENT_TIMESTAMP),
(34, 'django_q', '0017_task_cluster_alter', CURRENT_TIMESTAMP),
(35, 'django_q', '0018_task_success_index', CURRENT_TIMESTAMP),
(36, 'django_q', '0019_alter_task_options_alter_ormq_key_alter_ormq_lock_and_more', CURRENT_TIMESTAMP),
(37, 'identity', '0001_initial', CURRENT_TIMESTAMP),
(38, 'identity', '0002_credentials', CURRENT_TIMESTAMP),
(39, 'identity', '0003_phones', CURRENT_TIMESTAMP),
(40, 'identity', '0004_shared_by_servers', CURRENT_TIMESTAMP),
(41, 'identity', '0005_clearer_help_texts', CURRENT_TIMESTAMP),
(42, 'memory', '0001_initial', CURRENT_TIMESTAMP),
(43, 'memory', '0002_search_index', CURRENT_TIMESTAMP),
(44, 'memory', '0003_cleared', CURRENT_TIMESTAMP),
(45, 'memory', '0004_keys_in_indexes', CURRENT_TIMESTAMP),
(46, 'memory', '0005_pins', CURRENT_TIMESTAMP),
(47, 'memory', '0006_files_and_words', CURRENT_TIMESTAMP),
(48, 'memory', '0007_instruction_files', CURRENT_TIMESTAMP),
(49, 'memory', '0008_commits', CURRENT_TIMESTAMP),
(50, 'memory', '0009_unfinished_handoffs', CURRENT_TIMESTAMP),
(51, 'memory', '0010_guards', CURRENT_TIMESTAMP),
(52, 'memory', '0011_usage_and_mutes', CURRENT_TIMESTAMP),
(53, 'memory', '0012_sync', CURRENT_TIMESTAMP),
(54, 'memory', '0013_bulk_jobs', CURRENT_TIMESTAMP),
(55, 'oauth2_provider', '0001_initial', CURRENT_TIMESTAMP),
(56, 'oauth2_provider', '0002_auto_20190406_1805', CURRENT_TIMESTAMP),
(57, 'oauth2_provider', '0003_auto_20201211_1314', CURRENT_TIMESTAMP),
(58, 'oauth2_provider', '0004_auto_20200902_2022', CURRENT_TIMESTAMP),
(59, 'oauth2_provider', '0005_auto_20211222_2352', CURRENT_TIMESTAMP),
(60, 'oauth2_provider', '0006_alter_application_client_secret', CURRENT_TIMESTAMP),
(61, 'oauth2_provider', '0007_application_post_logout_redirect_uris', CURRENT_TIMESTAMP),
(62, 'oauth2_provider', '0008_alter_accesstoken_token', CURRENT_TIMESTAMP),
(63, 'oauth2_provider', '0009_add_hash_client_secret', CURRENT_TIMESTAMP),
(64, 'oauth2_provider', '0010_application_allowed_origins', CURRENT_TIMESTAMP),
(65, 'oauth2_provider', '0011_refreshtoken_token_family', CURRENT_TIMESTAMP),
(66, 'oauth2_provider', '0012_add_token_checksum', CURRENT_TIMESTAMP),
(67, 'oauth2_provider', '0013_alter_application_authorization_grant_type_device', CURRENT_TIMESTAMP),
(68, 'oauth2_provider', '0014_alter_help_text', CURRENT_TIMESTAMP),
(69, 'oauth2_provider', '0015_refreshtoken_token_checksum', CURRENT_TIMESTAMP),
(70, 'oauth2_provider', '0016_alter_devicegrant_scope', CURRENT_TIMESTAMP),
(71, 'oauth2_provider', '0017_application_dcr_created', CURRENT_TIMESTAMP),
(72, 'oauth2_provider', '0018_resource_indicators', CURRENT_TIMESTAMP),
(73, 'oauth2_provider', '0019_application_registration_source', CURRENT_TIMESTAMP),
(74, 'oauth2_provider', '0020_cimd_application_fields', CURRENT_TIMESTAMP),
(75, 'oauth2_provider', '0021_translatable_field_labels', CURRENT_TIMESTAMP),
(76, 'oauth2_provider', '0022_refreshtoken_token_family_index', CURRENT_TIMESTAMP),
(77, 'relay', '0001_initial', CURRENT_TIMESTAMP),
(78, 'review', '0001_initial', CURRENT_TIMESTAMP),
(79, 'review', '0002_phone_route', CURRENT_TIMESTAMP),
(80, 'review', '0003_replacements_and_longer_quotes', CURRENT_TIMESTAMP),
(81, 'review', '0004_credit_for_words', CURRENT_TIMESTAMP),
(82, 'review', '0005_registered_kinds', CURRENT_TIMESTAMP),
(83, 'review', '0006_import_corrections', CURRENT_TIMESTAMP),
(84, 'review', '0007_quiet_summaries', CURRENT_TIMESTAMP),
(85, 'sessions', '0001_initial', CURRENT_TIMESTAMP);
INSERT INTO "memory_format" VALUES
(1, '3.1.0');
