CREATE TABLE "toolcall_engine_messages" (
              id INTEGER PRIMARY KEY,
              message_id TEXT,
              shard_id TEXT NOT NULL,
              entity_type TEXT NOT NULL,
              entity_id TEXT NOT NULL,
              kind INTEGER NOT NULL,
              tag TEXT,
              payload TEXT,
              headers TEXT,
              trace_id TEXT,
              span_id TEXT,
              sampled BOOLEAN,
              processed BOOLEAN NOT NULL DEFAULT FALSE,
              request_id INTEGER NOT NULL,
              reply_id INTEGER,
              last_reply_id INTEGER,
              last_read TEXT,
              deliver_at INTEGER,
              UNIQUE (message_id)
            );
CREATE TABLE "toolcall_engine_migrations" (
  migration_id integer PRIMARY KEY NOT NULL,
  created_at datetime NOT NULL DEFAULT current_timestamp,
  name VARCHAR(255) NOT NULL
);
CREATE TABLE "toolcall_engine_replies" (
              id INTEGER PRIMARY KEY,
              kind INTEGER,
              request_id INTEGER NOT NULL,
              payload TEXT NOT NULL,
              sequence INTEGER,
              acked BOOLEAN NOT NULL DEFAULT FALSE,
              UNIQUE (request_id, kind),
              UNIQUE (request_id, sequence)
            );
CREATE TABLE toolcall_format (format INTEGER NOT NULL);
CREATE TABLE toolcall_journal (nonce TEXT NOT NULL, key TEXT  NOT NULL, value TEXT NOT NULL, PRIMARY KEY (nonce, key));
CREATE TABLE toolcall_runs (
    id TEXT PRIMARY KEY,
    nonce TEXT NOT NULL UNIQUE,
    job TEXT NOT NULL,
    format INTEGER NOT NULL,
    status TEXT NOT NULL,
    leg INTEGER NOT NULL DEFAULT 1,
    taken INTEGER NOT NULL DEFAULT 0,
    epoch INTEGER NOT NULL DEFAULT 0,
    news INTEGER NOT NULL DEFAULT 0,
    cancelled INTEGER NOT NULL DEFAULT 0,
    ending TEXT,
    expires_at BIGINT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
  );
INSERT INTO "toolcall_engine_messages" VALUES(262233172350074880,'Workflow/Leg/shop/d0afa927b2ad3b384061b300/Leg/1/run/','shop:24','Workflow/Leg/shop','d0afa927b2ad3b384061b300/Leg/1',0,'run','{"runId":"order-1","nonce":"d0afa927b2ad3b384061b300","leg":1,"at":0}','{}','noop','noop',0,1,262233172350074880,NULL,262233172803059712,'2026-12-25 15:01:00',NULL);
INSERT INTO "toolcall_engine_migrations" VALUES(1,'2026-12-25 15:01:00','create_tables');
INSERT INTO "toolcall_engine_migrations" VALUES(2,'2026-12-25 15:01:00','entity_type_size');
INSERT INTO "toolcall_engine_replies" VALUES(262233172803059712,0,262233172350074880,'{"_tag":"Success","value":{"_tag":"Complete","exit":{"_tag":"Success"}}}',NULL,0);
INSERT INTO "toolcall_format" VALUES(1);
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','input','{"messages":[{"role":"user","content":"Go"}]}');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','step/1','{"reply":{"calls":[{"arguments":"{\"cents\": \"5\",}","name":"charge","id":"call_1_1"},{"arguments":{},"name":"reserve","id":"call_1_2"},{"arguments":{},"name":"broken","id":"call_1_3"},{"arguments":{},"name":"nope","id":"call_1_4"}],"text":"","finishReason":"tool_calls","usage":{"inputTokens":0,"outputTokens":0,"cachedInputTokens":0,"reasoningTokens":0},"native":{"format":"scripted","items":[{"reasoning":"First.","signature":"signed 1"}]}},"tools":["charge","refund","reserve","broken","locate","run_script"],"toolChoice":"auto"}');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','tool/650fe8636b6acbe6/"charge"','true');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','claim/1.0','true');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','tool/0a488cd2fbcb7483/"reserve"','true');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','claim/1.1','true');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','tool/e6dfce9f71096519/"broken"','true');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','claim/1.2','true');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','call/1.3','{"_tag":"Failure","toolName":"nope","text":"Error: there is no tool named \"nope\". Available tools: charge, refund, reserve, broken, locate, run_script.","media":[],"repairs":[],"error":{"_tag":"ToolNotFound"},"started":false}');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','call/1.0','{"_tag":"Success","toolName":"charge","text":"1970-01-01T00:00:00.000Z","media":[],"repairs":[{"path":[],"kind":"trailing-comma"},{"path":["cents"],"kind":"string-to-number"}],"json":"\"1970-01-01T00:00:00.000Z\"","started":true}');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','call/1.1','{"_tag":"Failure","toolName":"reserve","text":"Error: {\"left\":0,\"_tag\":\"OutOfStock\"}","media":[],"repairs":[],"error":{"_tag":"ToolExecutionError","ref":"887ff8ad","declared":true,"reasonTag":"OutOfStock"},"json":"{\"left\":0,\"_tag\":\"OutOfStock\"}","started":true}');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','call/1.2','{"_tag":"Failure","toolName":"broken","text":"Error: the tool failed unexpectedly (ref d8a147dc). It may have had effects; check before you repeat it.","media":[],"repairs":[],"error":{"_tag":"ToolExecutionError","ref":"d8a147dc","declared":false,"reasonTag":"ToolDefect"},"started":true}');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','step/2','{"reply":{"calls":[{"arguments":{"cents":5},"name":"refund","id":"call_2_1"},{"arguments":{},"name":"locate","id":"call_2_2"},{"arguments":{"code":"const cents = Math.ceil(Math.random() * 1e6); await tools.charge({ cents }); await tools.refund({ cents }); return cents"},"name":"run_script","id":"call_2_3"}],"text":"","finishReason":"tool_calls","usage":{"inputTokens":0,"outputTokens":0,"cachedInputTokens":0,"reasoningTokens":0}},"tools":["charge","refund","reserve","broken","locate","run_script"],"toolChoice":"auto"}');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','tool/650fe8636b6acbe6/"refund"','true');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','tool/ac80566985734eb2/"locate"','true');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','begun/2.1','true');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','tool/19d7c58ec48e787a/"run_script"','true');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','request/Approval/2.0','{"_tag":"Approval","id":"2.0","toolName":"refund","callId":"call_2_1","arguments":{"cents":5},"mandatory":true}');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','request/External/2.1','{"_tag":"External","id":"2.1","toolName":"locate","callId":"call_2_2","arguments":{}}');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','script/2.2/0','{"start":{"seed":"5770432f1db90880458fd415df07ea2b","now":1798210860408},"calls":[["charge","{\"cents\":328876}"]],"answers":[]}');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','claim/2.2.0','true');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','call/2.2.0','{"_tag":"Success","toolName":"charge","text":"1970-01-01T00:00:00.000Z","media":[],"repairs":[],"json":"\"1970-01-01T00:00:00.000Z\"","started":true}');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','script/2.2/1','{"start":{"seed":"5770432f1db90880458fd415df07ea2b","now":1798210860408},"calls":[["refund","{\"cents\":328876}"]],"answers":[[0,1798210860423]]}');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','request/Approval/2.2.1','{"_tag":"Approval","id":"2.2.1","toolName":"refund","callId":"script_5770432f_2","arguments":{"cents":328876},"mandatory":true}');
INSERT INTO "toolcall_journal" VALUES('d0afa927b2ad3b384061b300','begun/2.2','true');
INSERT INTO "toolcall_runs" VALUES('order-1','d0afa927b2ad3b384061b300','shop',1,'Paused',1,1,1,0,0,'null',0,1798210860335,1798210860449);
CREATE INDEX toolcall_runs_by_status ON toolcall_runs (status, job);
CREATE INDEX toolcall_runs_by_age ON toolcall_runs (created_at);
CREATE INDEX "toolcall_engine_messages_shard_idx"
              ON "toolcall_engine_messages" (shard_id, processed, last_read, deliver_at)
            ;
CREATE INDEX "toolcall_engine_messages_request_id_idx"
              ON "toolcall_engine_messages" (request_id)
            ;
CREATE INDEX "toolcall_engine_replies_request_lookup_idx"
            ON "toolcall_engine_replies" (request_id, kind, acked);
