-- The database of the home in the .json file of this name. Never edit this.
PRAGMA journal_mode=WAL;
BEGIN TRANSACTION;
CREATE TABLE activation_tallies (
	gee_uid TEXT NOT NULL, 
	activations BIGINT NOT NULL, 
	done BIGINT NOT NULL, 
	actions BIGINT NOT NULL, 
	PRIMARY KEY (gee_uid)
);
INSERT INTO "activation_tallies" VALUES('6e2b4148d4964cb2',1,1,1);
INSERT INTO "activation_tallies" VALUES('61fa27ff37fb42e0',1,1,1);
INSERT INTO "activation_tallies" VALUES('f4ea790166c34fd0',1,0,0);
INSERT INTO "activation_tallies" VALUES('4cb87f105fc94e3d',1,0,0);
CREATE TABLE activations (
	id TEXT NOT NULL, 
	gee_uid TEXT NOT NULL, 
	gee_name TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	"trigger" TEXT NOT NULL, 
	slot TEXT, 
	status TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	result TEXT NOT NULL, 
	started_at DOUBLE NOT NULL, 
	ended_at DOUBLE, 
	actions INTEGER NOT NULL, 
	seconds DOUBLE NOT NULL, 
	cancelled_by TEXT, 
	blanket_approver TEXT, 
	host TEXT NOT NULL, 
	pid INTEGER NOT NULL, 
	token TEXT NOT NULL, 
	lease_until DOUBLE NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (gee_uid, slot)
);
INSERT INTO "activations" VALUES('6a98f450a923','6e2b4148d4964cb2','retired',1,'manual',NULL,'done','','Done.',1773662400.0,1773662400.0,1,3.52379414400002133334e+00,NULL,NULL,'build-1',3957,'193e894b9536ef11',1.79830372971066641809e+09);
INSERT INTO "activations" VALUES('86c99926a7a5','61fa27ff37fb42e0','talker',2,'chat',NULL,'done','','Good morning to you.',1773662400.0,1773662400.0,1,3.22185785000101532205e-01,NULL,NULL,'build-1',3957,'920b05ac314b133d',1.79830373341157817839e+09);
INSERT INTO "activations" VALUES('57210baace1a','5c283fdc1b0d4346','asker',2,'manual',NULL,'waiting','approval 09651523: Remember','',1773662400.0,NULL,0,1.91084313000146721606e-01,NULL,NULL,'build-1',3957,'f63d89c37400a4c4',1.79830373380016112329e+09);
INSERT INTO "activations" VALUES('d215b9209348','f42c924bb4544b41','boss',2,'manual',NULL,'waiting','approval 5114e787: Bash echo coded >> log','',1773662400.0,NULL,1,5.06297033000009832903e-01,NULL,NULL,'build-1',3957,'68eaae6f2cdcbd74',1.79830373405985951421e+09);
INSERT INTO "activations" VALUES('3cec9f4fce73','f4ea790166c34fd0','spender',2,'manual',NULL,'stopped','max_cost_usd_per_day is $0.002, of which $0.002 is left; the next call could cost $0.020983','',1773662400.0,1773662400.0,0,1.51251473000002079061e-01,NULL,NULL,'build-1',3957,'3870dc2589dbf101',1.79830373464369201665e+09);
INSERT INTO "activations" VALUES('f01b9c36f65e','4cb87f105fc94e3d','pooled',2,'manual',NULL,'stopped','the daily pool of Team/red is $0.001, of which $0.001 is left; the next call could cost $0.020973','',1773662400.0,1773662400.0,0,1.74058405999858223367e-01,NULL,NULL,'build-1',3957,'2f43c4f9a2869358',1.79830373488950300215e+09);
CREATE TABLE approvals (
	id TEXT NOT NULL, 
	activation_id TEXT NOT NULL, 
	gee_uid TEXT NOT NULL, 
	gee_name TEXT NOT NULL, 
	call_id TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	input JSON NOT NULL, 
	preview TEXT NOT NULL, 
	status TEXT NOT NULL, 
	requested_at DOUBLE NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	decided_by TEXT, 
	decided_at DOUBLE, 
	note TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "approvals" VALUES('09651523','57210baace1a','5c283fdc1b0d4346','asker','toolu_13','ab9a923dab085d08ef8eb265246184c711918bba648996d7e6549aec720cbcee','Remember','{"text": "Approved at last."}','Remember {"text":"Approved at last."}','pending',1773662400.0,1773921600.0,NULL,NULL,'');
INSERT INTO "approvals" VALUES('5114e787','d215b9209348','f42c924bb4544b41','boss','toolu_19','e008e1116c84079bc293a4625a7bb97164c9ddca6701b61e3b610c107fab5b62','Bash','{"command": "echo coded >> log"}','# in /srv/gee/modes/boss/output
echo coded >> log','pending',1773662400.0,1773921600.0,NULL,NULL,'');
CREATE TABLE binding (
	token TEXT NOT NULL
);
CREATE TABLE changes (
	number BIGINT NOT NULL
);
INSERT INTO "changes" VALUES(14);
CREATE TABLE charges (
	id INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	activation_id TEXT NOT NULL, 
	gee_uid TEXT NOT NULL, 
	gee_name TEXT NOT NULL, 
	purpose TEXT NOT NULL, 
	model TEXT NOT NULL, 
	state TEXT NOT NULL, 
	amount BIGINT NOT NULL, 
	input_tokens BIGINT NOT NULL, 
	cached_tokens BIGINT NOT NULL, 
	output_tokens BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "charges" VALUES(1,1773662400.0,'6a98f450a923','6e2b4148d4964cb2','retired','priming','claude-haiku-5-5','settled',0,0,0,0);
INSERT INTO "charges" VALUES(2,1773662400.0,'6a98f450a923','6e2b4148d4964cb2','retired','activation','claude-sonnet-5-5','settled',3282,1541,0,20);
INSERT INTO "charges" VALUES(3,1773662400.0,'6a98f450a923','6e2b4148d4964cb2','retired','activation','claude-sonnet-5-5','settled',3406,1603,0,20);
INSERT INTO "charges" VALUES(4,1773662400.0,'6a98f450a923','6e2b4148d4964cb2','retired','reflection','claude-haiku-5-5','settled',0,0,0,0);
INSERT INTO "charges" VALUES(5,1773662400.0,'86c99926a7a5','61fa27ff37fb42e0','talker','priming','claude-haiku-5-5','settled',0,0,0,0);
INSERT INTO "charges" VALUES(6,1773662400.0,'86c99926a7a5','61fa27ff37fb42e0','talker','activation','claude-sonnet-5-5','settled',3244,1522,0,20);
INSERT INTO "charges" VALUES(7,1773662400.0,'86c99926a7a5','61fa27ff37fb42e0','talker','activation','claude-sonnet-5-5','settled',3430,1615,0,20);
INSERT INTO "charges" VALUES(8,1773662400.0,'86c99926a7a5','61fa27ff37fb42e0','talker','reflection','claude-haiku-5-5','settled',0,0,0,0);
INSERT INTO "charges" VALUES(9,1773662400.0,'57210baace1a','5c283fdc1b0d4346','asker','priming','claude-haiku-5-5','settled',0,0,0,0);
INSERT INTO "charges" VALUES(10,1773662400.0,'57210baace1a','5c283fdc1b0d4346','asker','activation','claude-sonnet-5-5','settled',3262,1531,0,20);
INSERT INTO "charges" VALUES(11,1773662400.0,'d215b9209348','f42c924bb4544b41','boss','priming','claude-haiku-5-5','settled',0,0,0,0);
INSERT INTO "charges" VALUES(12,1773662400.0,'d215b9209348','f42c924bb4544b41','boss','activation','claude-sonnet-5-5','settled',7690,3745,0,20);
INSERT INTO "charges" VALUES(13,1773662400.0,'d215b9209348','f42c924bb4544b41','boss','agent','claude-sonnet-5-5','settled',4466,2133,0,20);
INSERT INTO "charges" VALUES(14,1773662400.0,'d215b9209348','f42c924bb4544b41','boss','agent','claude-sonnet-5-5','settled',4464,2132,0,20);
CREATE TABLE created_objectives (
	uid TEXT NOT NULL, 
	name TEXT NOT NULL, 
	spec JSON NOT NULL, 
	assign JSON NOT NULL, 
	PRIMARY KEY (uid), 
	UNIQUE (name)
);
CREATE TABLE distillations (
	gee_uid TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	beliefs_digest TEXT NOT NULL, 
	PRIMARY KEY (gee_uid)
);
INSERT INTO "distillations" VALUES('6e2b4148d4964cb2',1773662400.0,'c0bd4db4e5fc94c5083150804719af0fbebf20984ada165116d59b5a3f74bf2d');
INSERT INTO "distillations" VALUES('61fa27ff37fb42e0',1773662400.0,'c0bd4db4e5fc94c5083150804719af0fbebf20984ada165116d59b5a3f74bf2d');
CREATE TABLE events (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	at DOUBLE NOT NULL, 
	gee_uid TEXT NOT NULL, 
	gee_name TEXT NOT NULL, 
	activation_id TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	summary TEXT NOT NULL, 
	detail JSON NOT NULL
);
INSERT INTO "events" VALUES(1,1773662400.0,'6e2b4148d4964cb2','retired','6a98f450a923',1,'start','manual, at revision 1','{"trigger": "manual", "message": ""}');
INSERT INTO "events" VALUES(2,1773662400.0,'6e2b4148d4964cb2','retired','6a98f450a923',1,'warning','file, shell and Git tools are withheld: this host does not allow `sandbox: unconfined`; set GEE_ALLOW_UNCONFINED=1 on the host, or use `sealed` or `networked`','{}');
INSERT INTO "events" VALUES(3,1773662400.0,'6e2b4148d4964cb2','retired','6a98f450a923',1,'model','priming, claude-haiku-5-5: 0 in, 0 out, $0','{"model": "claude-haiku-5-5", "purpose": "priming", "cost_usd": 0.0, "tokens": {"input": 0, "output": 0, "cached": 0, "written": 0}, "stop_reason": "end_turn", "text": "Steady."}');
INSERT INTO "events" VALUES(4,1773662400.0,'6e2b4148d4964cb2','retired','6a98f450a923',1,'model','claude-sonnet-5-5: 1,541 in, 20 out, $0.003282','{"model": "claude-sonnet-5-5", "purpose": "activation", "cost_usd": 0.003282, "tokens": {"input": 1541, "output": 20, "cached": 0, "written": 0}, "stop_reason": "tool_use", "text": ""}');
INSERT INTO "events" VALUES(5,1773662400.0,'6e2b4148d4964cb2','retired','6a98f450a923',1,'call','Remember: allowed','{"tool": "Remember", "input": {"text": "The cellar floods."}, "verdict": "allowed", "reason": "", "approver": null, "approval": null, "agent": null}');
INSERT INTO "events" VALUES(6,1773662400.0,'6e2b4148d4964cb2','retired','6a98f450a923',1,'result','Remember: Kept as memory 1.','{"tool": "Remember", "is_error": false, "writes": false, "foreground_command": null, "output": "Kept as memory 1."}');
INSERT INTO "events" VALUES(7,1773662400.0,'6e2b4148d4964cb2','retired','6a98f450a923',1,'model','claude-sonnet-5-5: 1,603 in, 20 out, $0.003406','{"model": "claude-sonnet-5-5", "purpose": "activation", "cost_usd": 0.003406, "tokens": {"input": 1603, "output": 20, "cached": 0, "written": 0}, "stop_reason": "end_turn", "text": "Done."}');
INSERT INTO "events" VALUES(8,1773662400.0,'6e2b4148d4964cb2','retired','6a98f450a923',1,'delivery','result sent to /srv/gee/modes/retired/output/20260316T120000Z-6a98f450a923.md','{"channel": "file"}');
INSERT INTO "events" VALUES(9,1773662400.0,'6e2b4148d4964cb2','retired','6a98f450a923',1,'model','reflection, claude-haiku-5-5: 0 in, 0 out, $0','{"model": "claude-haiku-5-5", "purpose": "reflection", "cost_usd": 0.0, "tokens": {"input": 0, "output": 0, "cached": 0, "written": 0}, "stop_reason": "end_turn", "text": "## What I''m Learning\nNothing new."}');
INSERT INTO "events" VALUES(10,1773662400.0,'6e2b4148d4964cb2','retired','6a98f450a923',1,'end','done (4 model calls, 1 action, $0.006688)','{"status": "done", "reason": "", "total_cost_usd": 0.006688}');
INSERT INTO "events" VALUES(11,1773662400.0,'61fa27ff37fb42e0','talker','86c99926a7a5',2,'start','chat, at revision 2','{"trigger": "chat", "message": "Good morning."}');
INSERT INTO "events" VALUES(12,1773662400.0,'61fa27ff37fb42e0','talker','86c99926a7a5',2,'warning','file, shell and Git tools are withheld: this host does not allow `sandbox: unconfined`; set GEE_ALLOW_UNCONFINED=1 on the host, or use `sealed` or `networked`','{}');
INSERT INTO "events" VALUES(13,1773662400.0,'61fa27ff37fb42e0','talker','86c99926a7a5',2,'model','priming, claude-haiku-5-5: 0 in, 0 out, $0','{"model": "claude-haiku-5-5", "purpose": "priming", "cost_usd": 0.0, "tokens": {"input": 0, "output": 0, "cached": 0, "written": 0}, "stop_reason": "end_turn", "text": "Steady."}');
INSERT INTO "events" VALUES(14,1773662400.0,'61fa27ff37fb42e0','talker','86c99926a7a5',2,'model','claude-sonnet-5-5: 1,522 in, 20 out, $0.003244','{"model": "claude-sonnet-5-5", "purpose": "activation", "cost_usd": 0.003244, "tokens": {"input": 1522, "output": 20, "cached": 0, "written": 0}, "stop_reason": "tool_use", "text": ""}');
INSERT INTO "events" VALUES(15,1773662400.0,'61fa27ff37fb42e0','talker','86c99926a7a5',2,'call','Remember: allowed','{"tool": "Remember", "input": {"text": "The answer is 42."}, "verdict": "allowed", "reason": "", "approver": null, "approval": null, "agent": null}');
INSERT INTO "events" VALUES(16,1773662400.0,'61fa27ff37fb42e0','talker','86c99926a7a5',2,'result','Remember: Kept as memory 2.','{"tool": "Remember", "is_error": false, "writes": false, "foreground_command": null, "output": "Kept as memory 2."}');
INSERT INTO "events" VALUES(17,1773662400.0,'61fa27ff37fb42e0','talker','86c99926a7a5',2,'model','claude-sonnet-5-5: 1,615 in, 20 out, $0.00343','{"model": "claude-sonnet-5-5", "purpose": "activation", "cost_usd": 0.00343, "tokens": {"input": 1615, "output": 20, "cached": 0, "written": 0}, "stop_reason": "end_turn", "text": "Good morning to you."}');
INSERT INTO "events" VALUES(18,1773662400.0,'61fa27ff37fb42e0','talker','86c99926a7a5',2,'model','reflection, claude-haiku-5-5: 0 in, 0 out, $0','{"model": "claude-haiku-5-5", "purpose": "reflection", "cost_usd": 0.0, "tokens": {"input": 0, "output": 0, "cached": 0, "written": 0}, "stop_reason": "end_turn", "text": "## What I''m Learning\nNothing new."}');
INSERT INTO "events" VALUES(19,1773662400.0,'61fa27ff37fb42e0','talker','86c99926a7a5',2,'end','done (4 model calls, 1 action, $0.006674)','{"status": "done", "reason": "", "total_cost_usd": 0.006674}');
INSERT INTO "events" VALUES(20,1773662400.0,'5c283fdc1b0d4346','asker','57210baace1a',2,'start','manual, at revision 2','{"trigger": "manual", "message": ""}');
INSERT INTO "events" VALUES(21,1773662400.0,'5c283fdc1b0d4346','asker','57210baace1a',2,'warning','file, shell and Git tools are withheld: this host does not allow `sandbox: unconfined`; set GEE_ALLOW_UNCONFINED=1 on the host, or use `sealed` or `networked`','{}');
INSERT INTO "events" VALUES(22,1773662400.0,'5c283fdc1b0d4346','asker','57210baace1a',2,'model','priming, claude-haiku-5-5: 0 in, 0 out, $0','{"model": "claude-haiku-5-5", "purpose": "priming", "cost_usd": 0.0, "tokens": {"input": 0, "output": 0, "cached": 0, "written": 0}, "stop_reason": "end_turn", "text": "Steady."}');
INSERT INTO "events" VALUES(23,1773662400.0,'5c283fdc1b0d4346','asker','57210baace1a',2,'model','claude-sonnet-5-5: 1,531 in, 20 out, $0.003262','{"model": "claude-sonnet-5-5", "purpose": "activation", "cost_usd": 0.003262, "tokens": {"input": 1531, "output": 20, "cached": 0, "written": 0}, "stop_reason": "tool_use", "text": ""}');
INSERT INTO "events" VALUES(24,1773662400.0,'5c283fdc1b0d4346','asker','57210baace1a',2,'approval','09651523 requested: Remember','{"approval": "09651523", "status": "pending", "preview": "Remember {\"text\":\"Approved at last.\"}"}');
INSERT INTO "events" VALUES(25,1773662400.0,'f42c924bb4544b41','boss','d215b9209348',2,'start','manual, at revision 2','{"trigger": "manual", "message": ""}');
INSERT INTO "events" VALUES(26,1773662400.0,'f42c924bb4544b41','boss','d215b9209348',2,'model','priming, claude-haiku-5-5: 0 in, 0 out, $0','{"model": "claude-haiku-5-5", "purpose": "priming", "cost_usd": 0.0, "tokens": {"input": 0, "output": 0, "cached": 0, "written": 0}, "stop_reason": "end_turn", "text": "Steady."}');
INSERT INTO "events" VALUES(27,1773662400.0,'f42c924bb4544b41','boss','d215b9209348',2,'model','claude-sonnet-5-5: 3,745 in, 20 out, $0.00769','{"model": "claude-sonnet-5-5", "purpose": "activation", "cost_usd": 0.00769, "tokens": {"input": 3745, "output": 20, "cached": 0, "written": 0}, "stop_reason": "tool_use", "text": ""}');
INSERT INTO "events" VALUES(28,1773662400.0,'f42c924bb4544b41','boss','d215b9209348',2,'call','Task critic, coder: allowed','{"tool": "Task", "input": {"tasks": [{"agent": "critic", "prompt": "Judge it."}, {"agent": "coder", "prompt": "Code it."}], "synthesize": false}, "verdict": "allowed", "reason": "", "approver": null, "approval": null, "agent": null}');
INSERT INTO "events" VALUES(29,1773662400.0,'f42c924bb4544b41','boss','d215b9209348',2,'model','claude-sonnet-5-5: 2,133 in, 20 out, $0.004466','{"model": "claude-sonnet-5-5", "purpose": "agent", "cost_usd": 0.004466, "tokens": {"input": 2133, "output": 20, "cached": 0, "written": 0}, "stop_reason": "end_turn", "text": "No objection."}');
INSERT INTO "events" VALUES(30,1773662400.0,'f42c924bb4544b41','boss','d215b9209348',2,'model','claude-sonnet-5-5: 2,132 in, 20 out, $0.004464','{"model": "claude-sonnet-5-5", "purpose": "agent", "cost_usd": 0.004464, "tokens": {"input": 2132, "output": 20, "cached": 0, "written": 0}, "stop_reason": "tool_use", "text": ""}');
INSERT INTO "events" VALUES(31,1773662400.0,'f42c924bb4544b41','boss','d215b9209348',2,'approval','5114e787 requested: Bash echo coded >> log','{"approval": "5114e787", "status": "pending", "preview": "# in /srv/gee/modes/boss/output\necho coded >> log"}');
INSERT INTO "events" VALUES(32,1773662400.0,'f4ea790166c34fd0','spender','3cec9f4fce73',2,'start','manual, at revision 2','{"trigger": "manual", "message": ""}');
INSERT INTO "events" VALUES(33,1773662400.0,'f4ea790166c34fd0','spender','3cec9f4fce73',2,'warning','file, shell and Git tools are withheld: this host does not allow `sandbox: unconfined`; set GEE_ALLOW_UNCONFINED=1 on the host, or use `sealed` or `networked`','{}');
INSERT INTO "events" VALUES(34,1773662400.0,'f4ea790166c34fd0','spender','3cec9f4fce73',2,'skipped','priming: what the limits leave is kept for the work','{}');
INSERT INTO "events" VALUES(35,1773662400.0,'f4ea790166c34fd0','spender','3cec9f4fce73',2,'end','stopped: max_cost_usd_per_day is $0.002, of which $0.002 is left; the next call could cost $0.020983 (0 model calls, 0 actions, $0)','{"status": "stopped", "reason": "max_cost_usd_per_day is $0.002, of which $0.002 is left; the next call could cost $0.020983", "total_cost_usd": 0.0}');
INSERT INTO "events" VALUES(36,1773662400.0,'4cb87f105fc94e3d','pooled','f01b9c36f65e',2,'start','manual, at revision 2','{"trigger": "manual", "message": ""}');
INSERT INTO "events" VALUES(37,1773662400.0,'4cb87f105fc94e3d','pooled','f01b9c36f65e',2,'warning','file, shell and Git tools are withheld: this host does not allow `sandbox: unconfined`; set GEE_ALLOW_UNCONFINED=1 on the host, or use `sealed` or `networked`','{}');
INSERT INTO "events" VALUES(38,1773662400.0,'4cb87f105fc94e3d','pooled','f01b9c36f65e',2,'skipped','priming: what the limits leave is kept for the work','{}');
INSERT INTO "events" VALUES(39,1773662400.0,'4cb87f105fc94e3d','pooled','f01b9c36f65e',2,'end','stopped: the daily pool of Team/red is $0.001, of which $0.001 is left; the next call could cost $0.020973 (0 model calls, 0 actions, $0)','{"status": "stopped", "reason": "the daily pool of Team/red is $0.001, of which $0.001 is left; the next call could cost $0.020973", "total_cost_usd": 0.0}');
CREATE TABLE hosts (
	name TEXT NOT NULL, 
	pid INTEGER NOT NULL, 
	version TEXT NOT NULL, 
	state TEXT NOT NULL, 
	started_at DOUBLE NOT NULL, 
	watching_since DOUBLE NOT NULL, 
	lease_until DOUBLE NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE memories (
	id INTEGER NOT NULL, 
	gee_uid TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	category TEXT NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "memories" VALUES(1,'6e2b4148d4964cb2',1773662400.0,'note','The cellar floods.');
INSERT INTO "memories" VALUES(2,'61fa27ff37fb42e0',1773662400.0,'note','The answer is 42.');
CREATE TABLE message_receipts (
	gee_uid TEXT NOT NULL, 
	message_id TEXT NOT NULL, 
	activation_id TEXT NOT NULL, 
	PRIMARY KEY (gee_uid, message_id)
);
CREATE TABLE objective_notes (
	id INTEGER NOT NULL, 
	uid TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	author TEXT NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE objective_progress (
	uid TEXT NOT NULL, 
	status TEXT NOT NULL, 
	claimed_by TEXT, 
	updated_at DOUBLE, 
	PRIMARY KEY (uid)
);
CREATE TABLE objective_rounds (
	uid TEXT NOT NULL, 
	schedule TEXT NOT NULL, 
	served DOUBLE NOT NULL, 
	PRIMARY KEY (uid)
);
CREATE TABLE objective_sightings (
	gee_uid TEXT NOT NULL, 
	uid TEXT NOT NULL, 
	activation_id TEXT NOT NULL, 
	PRIMARY KEY (gee_uid, uid)
);
CREATE TABLE pauses (
	gee_uid TEXT NOT NULL, 
	paused BOOLEAN NOT NULL, 
	"by" TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (gee_uid)
);
CREATE TABLE pool_charges (
	pool_uid TEXT NOT NULL, 
	charge_id BIGINT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (pool_uid, charge_id)
);
INSERT INTO "pool_charges" VALUES('Fleet',1,1773662400.0);
INSERT INTO "pool_charges" VALUES('Fleet',2,1773662400.0);
INSERT INTO "pool_charges" VALUES('Fleet',3,1773662400.0);
INSERT INTO "pool_charges" VALUES('Fleet',4,1773662400.0);
INSERT INTO "pool_charges" VALUES('Fleet',5,1773662400.0);
INSERT INTO "pool_charges" VALUES('Fleet',6,1773662400.0);
INSERT INTO "pool_charges" VALUES('Fleet',7,1773662400.0);
INSERT INTO "pool_charges" VALUES('Fleet',8,1773662400.0);
INSERT INTO "pool_charges" VALUES('Fleet',9,1773662400.0);
INSERT INTO "pool_charges" VALUES('Fleet',10,1773662400.0);
INSERT INTO "pool_charges" VALUES('Fleet',11,1773662400.0);
INSERT INTO "pool_charges" VALUES('Fleet',12,1773662400.0);
INSERT INTO "pool_charges" VALUES('Fleet',13,1773662400.0);
INSERT INTO "pool_charges" VALUES('Fleet',14,1773662400.0);
CREATE TABLE pull_feedback (
	id INTEGER NOT NULL, 
	pull_id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	item JSON NOT NULL, 
	activation_id TEXT, 
	PRIMARY KEY (id), 
	UNIQUE (pull_id, "key")
);
CREATE TABLE pulls (
	id INTEGER NOT NULL, 
	gee_uid TEXT NOT NULL, 
	gee_name TEXT NOT NULL, 
	repo TEXT NOT NULL, 
	branch TEXT NOT NULL, 
	objective_uid TEXT, 
	title TEXT NOT NULL, 
	body TEXT NOT NULL, 
	base_branch TEXT NOT NULL, 
	tip TEXT NOT NULL, 
	state TEXT NOT NULL, 
	number INTEGER, 
	url TEXT NOT NULL, 
	ended_at DOUBLE, 
	PRIMARY KEY (id), 
	UNIQUE (repo, branch)
);
CREATE TABLE schema_version (
	version INTEGER NOT NULL
);
INSERT INTO "schema_version" VALUES(1);
CREATE TABLE standings (
	gee_uid TEXT NOT NULL, 
	content TEXT NOT NULL, 
	heartbeat TEXT NOT NULL, 
	served DOUBLE, 
	started_at DOUBLE, 
	ended_at DOUBLE, 
	status TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	failures INTEGER NOT NULL, 
	held TEXT NOT NULL, 
	PRIMARY KEY (gee_uid)
);
INSERT INTO "standings" VALUES('6e2b4148d4964cb2','','',NULL,1773662400.0,1773662400.0,'done','',0,'');
INSERT INTO "standings" VALUES('61fa27ff37fb42e0','','',NULL,1773662400.0,1773662400.0,'done','',0,'');
INSERT INTO "standings" VALUES('5c283fdc1b0d4346','','',NULL,1773662400.0,NULL,'','',0,'');
INSERT INTO "standings" VALUES('f42c924bb4544b41','','',NULL,1773662400.0,NULL,'','',0,'');
INSERT INTO "standings" VALUES('f4ea790166c34fd0','','',NULL,1773662400.0,1773662400.0,'stopped','max_cost_usd_per_day is $0.002, of which $0.002 is left; the next call could cost $0.020983',1,'');
INSERT INTO "standings" VALUES('4cb87f105fc94e3d','','',NULL,1773662400.0,1773662400.0,'stopped','the daily pool of Team/red is $0.001, of which $0.001 is left; the next call could cost $0.020973',1,'');
CREATE TABLE suspended_activations (
	activation_id TEXT NOT NULL, 
	state JSON NOT NULL, 
	PRIMARY KEY (activation_id)
);
INSERT INTO "suspended_activations" VALUES('57210baace1a','{"conversation": {"messages": [{"role": "user", "content": [{"type": "text", "text": "<prime>Steady.</prime>\n\nIt is 2026-03-16T12:00:00Z. Woken by: manual.\n\nDeal with any messages, then your objectives, most urgent first, then your checklist."}]}, {"role": "assistant", "content": [{"signature": "91261e310f55a4d46c06f73d5600b4a22fd0e26ee1d9fb564dba3bf946ff554a", "thinking": "I should note this.", "type": "thinking"}, {"id": "toolu_13", "input": {"text": "Approved at last."}, "name": "Remember", "type": "tool_use"}]}], "results": [], "task": "<prime>Steady.</prime>\n\nIt is 2026-03-16T12:00:00Z. Woken by: manual.\n\nDeal with any messages, then your objectives, most urgent first, then your checklist."}, "memo": {"objectives_at_start": []}, "files": []}');
INSERT INTO "suspended_activations" VALUES('d215b9209348','{"conversation": {"messages": [{"role": "user", "content": [{"type": "text", "text": "<prime>Steady.</prime>\n\nIt is 2026-03-16T12:00:00Z. Woken by: manual.\n\nDeal with any messages, then your objectives, most urgent first, then your checklist."}]}, {"role": "assistant", "content": [{"id": "toolu_16", "input": {"tasks": [{"agent": "critic", "prompt": "Judge it."}, {"agent": "coder", "prompt": "Code it."}], "synthesize": false}, "name": "Task", "type": "tool_use"}]}], "results": [], "task": "<prime>Steady.</prime>\n\nIt is 2026-03-16T12:00:00Z. Woken by: manual.\n\nDeal with any messages, then your objectives, most urgent first, then your checklist."}, "memo": {"objectives_at_start": [], "continuation": [{"agent": "critic", "conversation": {"messages": [{"role": "user", "content": [{"type": "text", "text": "Judge it."}]}, {"role": "assistant", "content": [{"text": "No objection.", "type": "text"}]}], "results": [], "task": "Judge it."}, "answer": "No objection.", "failed": false}, {"agent": "coder", "conversation": {"messages": [{"role": "user", "content": [{"type": "text", "text": "Code it."}]}, {"role": "assistant", "content": [{"id": "toolu_19", "input": {"command": "echo coded >> log"}, "name": "Bash", "type": "tool_use"}]}], "results": [], "task": "Code it."}, "answer": null, "failed": false}]}, "files": []}');
CREATE TABLE taken_wakeups (
	activation_id TEXT NOT NULL, 
	"trigger" TEXT NOT NULL, 
	hops INTEGER NOT NULL, 
	PRIMARY KEY (activation_id, "trigger")
);
CREATE TABLE wakeups (
	gee_uid TEXT NOT NULL, 
	"trigger" TEXT NOT NULL, 
	hops INTEGER NOT NULL, 
	requested_at DOUBLE NOT NULL, 
	PRIMARY KEY (gee_uid, "trigger")
);
CREATE INDEX ix_objective_notes_uid ON objective_notes (uid);
CREATE INDEX ix_objective_sightings_uid ON objective_sightings (uid);
CREATE INDEX ix_objective_sightings_activation_id ON objective_sightings (activation_id);
CREATE INDEX ix_activations_status ON activations (status);
CREATE INDEX ix_activations_started_at ON activations (started_at);
CREATE INDEX activations_by_gee ON activations (gee_uid, started_at);
CREATE INDEX ix_pulls_objective_uid ON pulls (objective_uid);
CREATE INDEX ix_pulls_state ON pulls (state);
CREATE INDEX ix_pulls_gee_uid ON pulls (gee_uid);
CREATE INDEX ix_charges_activation_id ON charges (activation_id);
CREATE INDEX charges_by_gee ON charges (gee_uid, at);
CREATE INDEX ix_charges_at ON charges (at);
CREATE INDEX ix_pool_charges_charge_id ON pool_charges (charge_id);
CREATE INDEX pool_charges_by_time ON pool_charges (pool_uid, at);
CREATE INDEX ix_events_gee_uid ON events (gee_uid);
CREATE INDEX ix_events_activation_id ON events (activation_id);
CREATE INDEX ix_events_at ON events (at);
CREATE INDEX ix_approvals_status ON approvals (status);
CREATE INDEX ix_approvals_activation_id ON approvals (activation_id);
CREATE INDEX ix_memories_gee_uid ON memories (gee_uid);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('events',39);
COMMIT;
