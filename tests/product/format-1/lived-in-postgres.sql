-- The database of the home in the .json file of this name. Never edit this.
CREATE TABLE public.activation_tallies (
    gee_uid text NOT NULL,
    activations bigint NOT NULL,
    done bigint NOT NULL,
    actions bigint NOT NULL
);
CREATE TABLE public.activations (
    id text NOT NULL,
    gee_uid text NOT NULL,
    gee_name text NOT NULL,
    revision integer NOT NULL,
    trigger text NOT NULL,
    slot text,
    status text NOT NULL,
    reason text NOT NULL,
    result text NOT NULL,
    started_at double precision NOT NULL,
    ended_at double precision,
    actions integer NOT NULL,
    seconds double precision NOT NULL,
    cancelled_by text,
    blanket_approver text,
    host text NOT NULL,
    pid integer NOT NULL,
    token text NOT NULL,
    lease_until double precision NOT NULL
);
CREATE TABLE public.approvals (
    id text NOT NULL,
    activation_id text NOT NULL,
    gee_uid text NOT NULL,
    gee_name text NOT NULL,
    call_id text NOT NULL,
    digest text NOT NULL,
    tool text NOT NULL,
    input json NOT NULL,
    preview text NOT NULL,
    status text NOT NULL,
    requested_at double precision NOT NULL,
    expires_at double precision NOT NULL,
    decided_by text,
    decided_at double precision,
    note text NOT NULL
);
CREATE TABLE public.binding (
    token text NOT NULL
);
CREATE TABLE public.changes (
    number bigint NOT NULL
);
CREATE TABLE public.charges (
    id bigint NOT NULL,
    at double precision NOT NULL,
    activation_id text NOT NULL,
    gee_uid text NOT NULL,
    gee_name text NOT NULL,
    purpose text NOT NULL,
    model text NOT NULL,
    state text NOT NULL,
    amount bigint NOT NULL,
    input_tokens bigint NOT NULL,
    cached_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL
);
CREATE SEQUENCE public.charges_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.charges_id_seq OWNED BY public.charges.id;
CREATE TABLE public.created_objectives (
    uid text NOT NULL,
    name text NOT NULL,
    spec json NOT NULL,
    assign json NOT NULL
);
CREATE TABLE public.distillations (
    gee_uid text NOT NULL,
    at double precision NOT NULL,
    beliefs_digest text NOT NULL
);
CREATE TABLE public.events (
    id bigint NOT NULL,
    at double precision NOT NULL,
    gee_uid text NOT NULL,
    gee_name text NOT NULL,
    activation_id text NOT NULL,
    revision integer NOT NULL,
    kind text NOT NULL,
    summary text NOT NULL,
    detail json NOT NULL
);
CREATE SEQUENCE public.events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.events_id_seq OWNED BY public.events.id;
CREATE TABLE public.hosts (
    name text NOT NULL,
    pid integer NOT NULL,
    version text NOT NULL,
    state text NOT NULL,
    started_at double precision NOT NULL,
    watching_since double precision NOT NULL,
    lease_until double precision NOT NULL
);
CREATE TABLE public.memories (
    id bigint NOT NULL,
    gee_uid text NOT NULL,
    at double precision NOT NULL,
    category text NOT NULL,
    text text NOT NULL
);
CREATE SEQUENCE public.memories_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.memories_id_seq OWNED BY public.memories.id;
CREATE TABLE public.message_receipts (
    gee_uid text NOT NULL,
    message_id text NOT NULL,
    activation_id text NOT NULL
);
CREATE TABLE public.objective_notes (
    id bigint NOT NULL,
    uid text NOT NULL,
    at double precision NOT NULL,
    author text NOT NULL,
    text text NOT NULL
);
CREATE SEQUENCE public.objective_notes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.objective_notes_id_seq OWNED BY public.objective_notes.id;
CREATE TABLE public.objective_progress (
    uid text NOT NULL,
    status text NOT NULL,
    claimed_by text,
    updated_at double precision
);
CREATE TABLE public.objective_rounds (
    uid text NOT NULL,
    schedule text NOT NULL,
    served double precision NOT NULL
);
CREATE TABLE public.objective_sightings (
    gee_uid text NOT NULL,
    uid text NOT NULL,
    activation_id text NOT NULL
);
CREATE TABLE public.pauses (
    gee_uid text NOT NULL,
    paused boolean NOT NULL,
    by text NOT NULL,
    at double precision NOT NULL
);
CREATE TABLE public.pool_charges (
    pool_uid text NOT NULL,
    charge_id bigint NOT NULL,
    at double precision NOT NULL
);
CREATE TABLE public.pull_feedback (
    id bigint NOT NULL,
    pull_id bigint NOT NULL,
    key text NOT NULL,
    item json NOT NULL,
    activation_id text
);
CREATE SEQUENCE public.pull_feedback_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.pull_feedback_id_seq OWNED BY public.pull_feedback.id;
CREATE TABLE public.pulls (
    id bigint NOT NULL,
    gee_uid text NOT NULL,
    gee_name text NOT NULL,
    repo text NOT NULL,
    branch text NOT NULL,
    objective_uid text,
    title text NOT NULL,
    body text NOT NULL,
    base_branch text NOT NULL,
    tip text NOT NULL,
    state text NOT NULL,
    number integer,
    url text NOT NULL,
    ended_at double precision
);
CREATE SEQUENCE public.pulls_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.pulls_id_seq OWNED BY public.pulls.id;
CREATE TABLE public.schema_version (
    version integer NOT NULL
);
CREATE TABLE public.standings (
    gee_uid text NOT NULL,
    content text NOT NULL,
    heartbeat text NOT NULL,
    served double precision,
    started_at double precision,
    ended_at double precision,
    status text NOT NULL,
    reason text NOT NULL,
    failures integer NOT NULL,
    held text NOT NULL
);
CREATE TABLE public.suspended_activations (
    activation_id text NOT NULL,
    state json NOT NULL
);
CREATE TABLE public.taken_wakeups (
    activation_id text NOT NULL,
    trigger text NOT NULL,
    hops integer NOT NULL
);
CREATE TABLE public.wakeups (
    gee_uid text NOT NULL,
    trigger text NOT NULL,
    hops integer NOT NULL,
    requested_at double precision NOT NULL
);
ALTER TABLE ONLY public.charges ALTER COLUMN id SET DEFAULT nextval('public.charges_id_seq'::regclass);
ALTER TABLE ONLY public.events ALTER COLUMN id SET DEFAULT nextval('public.events_id_seq'::regclass);
ALTER TABLE ONLY public.memories ALTER COLUMN id SET DEFAULT nextval('public.memories_id_seq'::regclass);
ALTER TABLE ONLY public.objective_notes ALTER COLUMN id SET DEFAULT nextval('public.objective_notes_id_seq'::regclass);
ALTER TABLE ONLY public.pull_feedback ALTER COLUMN id SET DEFAULT nextval('public.pull_feedback_id_seq'::regclass);
ALTER TABLE ONLY public.pulls ALTER COLUMN id SET DEFAULT nextval('public.pulls_id_seq'::regclass);
INSERT INTO public.activation_tallies VALUES ('e5bbc822463d4c7b', 1, 1, 1);
INSERT INTO public.activation_tallies VALUES ('9a9285aa90a142a6', 1, 1, 1);
INSERT INTO public.activation_tallies VALUES ('913e26d4c8de4e25', 1, 0, 0);
INSERT INTO public.activation_tallies VALUES ('0438266a7ec24441', 1, 0, 0);
INSERT INTO public.activations VALUES ('f8ec6d9478ef', 'e5bbc822463d4c7b', 'retired', 1, 'manual', NULL, 'done', '', 'Done.', 1773662400, 1773662400, 1, 3.2460641790000864, NULL, NULL, 'build-1', 4008, 'a0d1fbc9455a7491', 1798303738.867109);
INSERT INTO public.activations VALUES ('805043e90577', '9a9285aa90a142a6', 'talker', 2, 'chat', NULL, 'done', '', 'Good morning to you.', 1773662400, 1773662400, 1, 0.49564992199998414, NULL, NULL, 'build-1', 4008, '019b5d9225bee0ca', 1798303742.409285);
INSERT INTO public.activations VALUES ('dbe81b6630ee', '2c865dd8d0cf4d26', 'asker', 2, 'manual', NULL, 'waiting', 'approval 24df6baf: Remember', '', 1773662400, NULL, 0, 0.2478611550000096, NULL, NULL, 'build-1', 4008, '210842dbfb5ebbdd', 1798303743.078834);
INSERT INTO public.activations VALUES ('3b57e08f7bf5', 'b41929f062484c37', 'boss', 2, 'manual', NULL, 'waiting', 'approval 41863b4a: Bash echo coded >> log', '', 1773662400, NULL, 1, 0.5359617999999955, NULL, NULL, 'build-1', 4008, '7bae4337220ed652', 1798303743.461114);
INSERT INTO public.activations VALUES ('1f0b8e99c29b', '913e26d4c8de4e25', 'spender', 2, 'manual', NULL, 'stopped', 'max_cost_usd_per_day is $0.002, of which $0.002 is left; the next call could cost $0.020983', '', 1773662400, 1773662400, 0, 0.2151554849999684, NULL, NULL, 'build-1', 4008, '1eb502eca8b55c3a', 1798303744.133723);
INSERT INTO public.activations VALUES ('23a29eb5f063', '0438266a7ec24441', 'pooled', 2, 'manual', NULL, 'stopped', 'the daily pool of Team/red is $0.001, of which $0.001 is left; the next call could cost $0.020973', '', 1773662400, 1773662400, 0, 0.2386734179999621, NULL, NULL, 'build-1', 4008, '7c5d8077da3c6a15', 1798303744.4895);
INSERT INTO public.approvals VALUES ('24df6baf', 'dbe81b6630ee', '2c865dd8d0cf4d26', 'asker', 'toolu_13', 'ab9a923dab085d08ef8eb265246184c711918bba648996d7e6549aec720cbcee', 'Remember', '{"text": "Approved at last."}', 'Remember {"text":"Approved at last."}', 'pending', 1773662400, 1773921600, NULL, NULL, '');
INSERT INTO public.approvals VALUES ('41863b4a', '3b57e08f7bf5', 'b41929f062484c37', 'boss', 'toolu_19', 'e008e1116c84079bc293a4625a7bb97164c9ddca6701b61e3b610c107fab5b62', 'Bash', '{"command": "echo coded >> log"}', '# in /srv/gee/modes/boss/output
echo coded >> log', 'pending', 1773662400, 1773921600, NULL, NULL, '');
INSERT INTO public.binding VALUES ('b3233d1ecad6c3ebec1814e758c5d5f2');
INSERT INTO public.changes VALUES (14);
INSERT INTO public.charges VALUES (1, 1773662400, 'f8ec6d9478ef', 'e5bbc822463d4c7b', 'retired', 'priming', 'claude-haiku-5-5', 'settled', 0, 0, 0, 0);
INSERT INTO public.charges VALUES (2, 1773662400, 'f8ec6d9478ef', 'e5bbc822463d4c7b', 'retired', 'activation', 'claude-sonnet-5-5', 'settled', 3282, 1541, 0, 20);
INSERT INTO public.charges VALUES (3, 1773662400, 'f8ec6d9478ef', 'e5bbc822463d4c7b', 'retired', 'activation', 'claude-sonnet-5-5', 'settled', 3406, 1603, 0, 20);
INSERT INTO public.charges VALUES (4, 1773662400, 'f8ec6d9478ef', 'e5bbc822463d4c7b', 'retired', 'reflection', 'claude-haiku-5-5', 'settled', 0, 0, 0, 0);
INSERT INTO public.charges VALUES (5, 1773662400, '805043e90577', '9a9285aa90a142a6', 'talker', 'priming', 'claude-haiku-5-5', 'settled', 0, 0, 0, 0);
INSERT INTO public.charges VALUES (6, 1773662400, '805043e90577', '9a9285aa90a142a6', 'talker', 'activation', 'claude-sonnet-5-5', 'settled', 3244, 1522, 0, 20);
INSERT INTO public.charges VALUES (7, 1773662400, '805043e90577', '9a9285aa90a142a6', 'talker', 'activation', 'claude-sonnet-5-5', 'settled', 3430, 1615, 0, 20);
INSERT INTO public.charges VALUES (8, 1773662400, '805043e90577', '9a9285aa90a142a6', 'talker', 'reflection', 'claude-haiku-5-5', 'settled', 0, 0, 0, 0);
INSERT INTO public.charges VALUES (9, 1773662400, 'dbe81b6630ee', '2c865dd8d0cf4d26', 'asker', 'priming', 'claude-haiku-5-5', 'settled', 0, 0, 0, 0);
INSERT INTO public.charges VALUES (10, 1773662400, 'dbe81b6630ee', '2c865dd8d0cf4d26', 'asker', 'activation', 'claude-sonnet-5-5', 'settled', 3262, 1531, 0, 20);
INSERT INTO public.charges VALUES (11, 1773662400, '3b57e08f7bf5', 'b41929f062484c37', 'boss', 'priming', 'claude-haiku-5-5', 'settled', 0, 0, 0, 0);
INSERT INTO public.charges VALUES (12, 1773662400, '3b57e08f7bf5', 'b41929f062484c37', 'boss', 'activation', 'claude-sonnet-5-5', 'settled', 7690, 3745, 0, 20);
INSERT INTO public.charges VALUES (13, 1773662400, '3b57e08f7bf5', 'b41929f062484c37', 'boss', 'agent', 'claude-sonnet-5-5', 'settled', 4466, 2133, 0, 20);
INSERT INTO public.charges VALUES (14, 1773662400, '3b57e08f7bf5', 'b41929f062484c37', 'boss', 'agent', 'claude-sonnet-5-5', 'settled', 4464, 2132, 0, 20);
INSERT INTO public.distillations VALUES ('e5bbc822463d4c7b', 1773662400, 'c0bd4db4e5fc94c5083150804719af0fbebf20984ada165116d59b5a3f74bf2d');
INSERT INTO public.distillations VALUES ('9a9285aa90a142a6', 1773662400, 'c0bd4db4e5fc94c5083150804719af0fbebf20984ada165116d59b5a3f74bf2d');
INSERT INTO public.events VALUES (1, 1773662400, 'e5bbc822463d4c7b', 'retired', 'f8ec6d9478ef', 1, 'start', 'manual, at revision 1', '{"trigger": "manual", "message": ""}');
INSERT INTO public.events VALUES (2, 1773662400, 'e5bbc822463d4c7b', 'retired', 'f8ec6d9478ef', 1, 'warning', 'file, shell and Git tools are withheld: this host does not allow `sandbox: unconfined`; set GEE_ALLOW_UNCONFINED=1 on the host, or use `sealed` or `networked`', '{}');
INSERT INTO public.events VALUES (3, 1773662400, 'e5bbc822463d4c7b', 'retired', 'f8ec6d9478ef', 1, 'model', 'priming, claude-haiku-5-5: 0 in, 0 out, $0', '{"model": "claude-haiku-5-5", "purpose": "priming", "cost_usd": 0.0, "tokens": {"input": 0, "output": 0, "cached": 0, "written": 0}, "stop_reason": "end_turn", "text": "Steady."}');
INSERT INTO public.events VALUES (4, 1773662400, 'e5bbc822463d4c7b', 'retired', 'f8ec6d9478ef', 1, 'model', 'claude-sonnet-5-5: 1,541 in, 20 out, $0.003282', '{"model": "claude-sonnet-5-5", "purpose": "activation", "cost_usd": 0.003282, "tokens": {"input": 1541, "output": 20, "cached": 0, "written": 0}, "stop_reason": "tool_use", "text": ""}');
INSERT INTO public.events VALUES (5, 1773662400, 'e5bbc822463d4c7b', 'retired', 'f8ec6d9478ef', 1, 'call', 'Remember: allowed', '{"tool": "Remember", "input": {"text": "The cellar floods."}, "verdict": "allowed", "reason": "", "approver": null, "approval": null, "agent": null}');
INSERT INTO public.events VALUES (6, 1773662400, 'e5bbc822463d4c7b', 'retired', 'f8ec6d9478ef', 1, 'result', 'Remember: Kept as memory 1.', '{"tool": "Remember", "is_error": false, "writes": false, "foreground_command": null, "output": "Kept as memory 1."}');
INSERT INTO public.events VALUES (7, 1773662400, 'e5bbc822463d4c7b', 'retired', 'f8ec6d9478ef', 1, 'model', 'claude-sonnet-5-5: 1,603 in, 20 out, $0.003406', '{"model": "claude-sonnet-5-5", "purpose": "activation", "cost_usd": 0.003406, "tokens": {"input": 1603, "output": 20, "cached": 0, "written": 0}, "stop_reason": "end_turn", "text": "Done."}');
INSERT INTO public.events VALUES (8, 1773662400, 'e5bbc822463d4c7b', 'retired', 'f8ec6d9478ef', 1, 'delivery', 'result sent to /srv/gee/modes/retired/output/20260316T120000Z-f8ec6d9478ef.md', '{"channel": "file"}');
INSERT INTO public.events VALUES (9, 1773662400, 'e5bbc822463d4c7b', 'retired', 'f8ec6d9478ef', 1, 'model', 'reflection, claude-haiku-5-5: 0 in, 0 out, $0', '{"model": "claude-haiku-5-5", "purpose": "reflection", "cost_usd": 0.0, "tokens": {"input": 0, "output": 0, "cached": 0, "written": 0}, "stop_reason": "end_turn", "text": "## What I''m Learning\nNothing new."}');
INSERT INTO public.events VALUES (10, 1773662400, 'e5bbc822463d4c7b', 'retired', 'f8ec6d9478ef', 1, 'end', 'done (4 model calls, 1 action, $0.006688)', '{"status": "done", "reason": "", "total_cost_usd": 0.006688}');
INSERT INTO public.events VALUES (11, 1773662400, '9a9285aa90a142a6', 'talker', '805043e90577', 2, 'start', 'chat, at revision 2', '{"trigger": "chat", "message": "Good morning."}');
INSERT INTO public.events VALUES (12, 1773662400, '9a9285aa90a142a6', 'talker', '805043e90577', 2, 'warning', 'file, shell and Git tools are withheld: this host does not allow `sandbox: unconfined`; set GEE_ALLOW_UNCONFINED=1 on the host, or use `sealed` or `networked`', '{}');
INSERT INTO public.events VALUES (13, 1773662400, '9a9285aa90a142a6', 'talker', '805043e90577', 2, 'model', 'priming, claude-haiku-5-5: 0 in, 0 out, $0', '{"model": "claude-haiku-5-5", "purpose": "priming", "cost_usd": 0.0, "tokens": {"input": 0, "output": 0, "cached": 0, "written": 0}, "stop_reason": "end_turn", "text": "Steady."}');
INSERT INTO public.events VALUES (14, 1773662400, '9a9285aa90a142a6', 'talker', '805043e90577', 2, 'model', 'claude-sonnet-5-5: 1,522 in, 20 out, $0.003244', '{"model": "claude-sonnet-5-5", "purpose": "activation", "cost_usd": 0.003244, "tokens": {"input": 1522, "output": 20, "cached": 0, "written": 0}, "stop_reason": "tool_use", "text": ""}');
INSERT INTO public.events VALUES (15, 1773662400, '9a9285aa90a142a6', 'talker', '805043e90577', 2, 'call', 'Remember: allowed', '{"tool": "Remember", "input": {"text": "The answer is 42."}, "verdict": "allowed", "reason": "", "approver": null, "approval": null, "agent": null}');
INSERT INTO public.events VALUES (16, 1773662400, '9a9285aa90a142a6', 'talker', '805043e90577', 2, 'result', 'Remember: Kept as memory 2.', '{"tool": "Remember", "is_error": false, "writes": false, "foreground_command": null, "output": "Kept as memory 2."}');
INSERT INTO public.events VALUES (17, 1773662400, '9a9285aa90a142a6', 'talker', '805043e90577', 2, 'model', 'claude-sonnet-5-5: 1,615 in, 20 out, $0.00343', '{"model": "claude-sonnet-5-5", "purpose": "activation", "cost_usd": 0.00343, "tokens": {"input": 1615, "output": 20, "cached": 0, "written": 0}, "stop_reason": "end_turn", "text": "Good morning to you."}');
INSERT INTO public.events VALUES (18, 1773662400, '9a9285aa90a142a6', 'talker', '805043e90577', 2, 'model', 'reflection, claude-haiku-5-5: 0 in, 0 out, $0', '{"model": "claude-haiku-5-5", "purpose": "reflection", "cost_usd": 0.0, "tokens": {"input": 0, "output": 0, "cached": 0, "written": 0}, "stop_reason": "end_turn", "text": "## What I''m Learning\nNothing new."}');
INSERT INTO public.events VALUES (19, 1773662400, '9a9285aa90a142a6', 'talker', '805043e90577', 2, 'end', 'done (4 model calls, 1 action, $0.006674)', '{"status": "done", "reason": "", "total_cost_usd": 0.006674}');
INSERT INTO public.events VALUES (20, 1773662400, '2c865dd8d0cf4d26', 'asker', 'dbe81b6630ee', 2, 'start', 'manual, at revision 2', '{"trigger": "manual", "message": ""}');
INSERT INTO public.events VALUES (21, 1773662400, '2c865dd8d0cf4d26', 'asker', 'dbe81b6630ee', 2, 'warning', 'file, shell and Git tools are withheld: this host does not allow `sandbox: unconfined`; set GEE_ALLOW_UNCONFINED=1 on the host, or use `sealed` or `networked`', '{}');
INSERT INTO public.events VALUES (22, 1773662400, '2c865dd8d0cf4d26', 'asker', 'dbe81b6630ee', 2, 'model', 'priming, claude-haiku-5-5: 0 in, 0 out, $0', '{"model": "claude-haiku-5-5", "purpose": "priming", "cost_usd": 0.0, "tokens": {"input": 0, "output": 0, "cached": 0, "written": 0}, "stop_reason": "end_turn", "text": "Steady."}');
INSERT INTO public.events VALUES (23, 1773662400, '2c865dd8d0cf4d26', 'asker', 'dbe81b6630ee', 2, 'model', 'claude-sonnet-5-5: 1,531 in, 20 out, $0.003262', '{"model": "claude-sonnet-5-5", "purpose": "activation", "cost_usd": 0.003262, "tokens": {"input": 1531, "output": 20, "cached": 0, "written": 0}, "stop_reason": "tool_use", "text": ""}');
INSERT INTO public.events VALUES (24, 1773662400, '2c865dd8d0cf4d26', 'asker', 'dbe81b6630ee', 2, 'approval', '24df6baf requested: Remember', '{"approval": "24df6baf", "status": "pending", "preview": "Remember {\"text\":\"Approved at last.\"}"}');
INSERT INTO public.events VALUES (25, 1773662400, 'b41929f062484c37', 'boss', '3b57e08f7bf5', 2, 'start', 'manual, at revision 2', '{"trigger": "manual", "message": ""}');
INSERT INTO public.events VALUES (26, 1773662400, 'b41929f062484c37', 'boss', '3b57e08f7bf5', 2, 'model', 'priming, claude-haiku-5-5: 0 in, 0 out, $0', '{"model": "claude-haiku-5-5", "purpose": "priming", "cost_usd": 0.0, "tokens": {"input": 0, "output": 0, "cached": 0, "written": 0}, "stop_reason": "end_turn", "text": "Steady."}');
INSERT INTO public.events VALUES (27, 1773662400, 'b41929f062484c37', 'boss', '3b57e08f7bf5', 2, 'model', 'claude-sonnet-5-5: 3,745 in, 20 out, $0.00769', '{"model": "claude-sonnet-5-5", "purpose": "activation", "cost_usd": 0.00769, "tokens": {"input": 3745, "output": 20, "cached": 0, "written": 0}, "stop_reason": "tool_use", "text": ""}');
INSERT INTO public.events VALUES (28, 1773662400, 'b41929f062484c37', 'boss', '3b57e08f7bf5', 2, 'call', 'Task critic, coder: allowed', '{"tool": "Task", "input": {"tasks": [{"agent": "critic", "prompt": "Judge it."}, {"agent": "coder", "prompt": "Code it."}], "synthesize": false}, "verdict": "allowed", "reason": "", "approver": null, "approval": null, "agent": null}');
INSERT INTO public.events VALUES (29, 1773662400, 'b41929f062484c37', 'boss', '3b57e08f7bf5', 2, 'model', 'claude-sonnet-5-5: 2,133 in, 20 out, $0.004466', '{"model": "claude-sonnet-5-5", "purpose": "agent", "cost_usd": 0.004466, "tokens": {"input": 2133, "output": 20, "cached": 0, "written": 0}, "stop_reason": "end_turn", "text": "No objection."}');
INSERT INTO public.events VALUES (30, 1773662400, 'b41929f062484c37', 'boss', '3b57e08f7bf5', 2, 'model', 'claude-sonnet-5-5: 2,132 in, 20 out, $0.004464', '{"model": "claude-sonnet-5-5", "purpose": "agent", "cost_usd": 0.004464, "tokens": {"input": 2132, "output": 20, "cached": 0, "written": 0}, "stop_reason": "tool_use", "text": ""}');
INSERT INTO public.events VALUES (31, 1773662400, 'b41929f062484c37', 'boss', '3b57e08f7bf5', 2, 'approval', '41863b4a requested: Bash echo coded >> log', '{"approval": "41863b4a", "status": "pending", "preview": "# in /srv/gee/modes/boss/output\necho coded >> log"}');
INSERT INTO public.events VALUES (32, 1773662400, '913e26d4c8de4e25', 'spender', '1f0b8e99c29b', 2, 'start', 'manual, at revision 2', '{"trigger": "manual", "message": ""}');
INSERT INTO public.events VALUES (33, 1773662400, '913e26d4c8de4e25', 'spender', '1f0b8e99c29b', 2, 'warning', 'file, shell and Git tools are withheld: this host does not allow `sandbox: unconfined`; set GEE_ALLOW_UNCONFINED=1 on the host, or use `sealed` or `networked`', '{}');
INSERT INTO public.events VALUES (34, 1773662400, '913e26d4c8de4e25', 'spender', '1f0b8e99c29b', 2, 'skipped', 'priming: what the limits leave is kept for the work', '{}');
INSERT INTO public.events VALUES (35, 1773662400, '913e26d4c8de4e25', 'spender', '1f0b8e99c29b', 2, 'end', 'stopped: max_cost_usd_per_day is $0.002, of which $0.002 is left; the next call could cost $0.020983 (0 model calls, 0 actions, $0)', '{"status": "stopped", "reason": "max_cost_usd_per_day is $0.002, of which $0.002 is left; the next call could cost $0.020983", "total_cost_usd": 0.0}');
INSERT INTO public.events VALUES (36, 1773662400, '0438266a7ec24441', 'pooled', '23a29eb5f063', 2, 'start', 'manual, at revision 2', '{"trigger": "manual", "message": ""}');
INSERT INTO public.events VALUES (37, 1773662400, '0438266a7ec24441', 'pooled', '23a29eb5f063', 2, 'warning', 'file, shell and Git tools are withheld: this host does not allow `sandbox: unconfined`; set GEE_ALLOW_UNCONFINED=1 on the host, or use `sealed` or `networked`', '{}');
INSERT INTO public.events VALUES (38, 1773662400, '0438266a7ec24441', 'pooled', '23a29eb5f063', 2, 'skipped', 'priming: what the limits leave is kept for the work', '{}');
INSERT INTO public.events VALUES (39, 1773662400, '0438266a7ec24441', 'pooled', '23a29eb5f063', 2, 'end', 'stopped: the daily pool of Team/red is $0.001, of which $0.001 is left; the next call could cost $0.020973 (0 model calls, 0 actions, $0)', '{"status": "stopped", "reason": "the daily pool of Team/red is $0.001, of which $0.001 is left; the next call could cost $0.020973", "total_cost_usd": 0.0}');
INSERT INTO public.memories VALUES (1, 'e5bbc822463d4c7b', 1773662400, 'note', 'The cellar floods.');
INSERT INTO public.memories VALUES (2, '9a9285aa90a142a6', 1773662400, 'note', 'The answer is 42.');
INSERT INTO public.pool_charges VALUES ('Fleet', 1, 1773662400);
INSERT INTO public.pool_charges VALUES ('Fleet', 2, 1773662400);
INSERT INTO public.pool_charges VALUES ('Fleet', 3, 1773662400);
INSERT INTO public.pool_charges VALUES ('Fleet', 4, 1773662400);
INSERT INTO public.pool_charges VALUES ('Fleet', 5, 1773662400);
INSERT INTO public.pool_charges VALUES ('Fleet', 6, 1773662400);
INSERT INTO public.pool_charges VALUES ('Fleet', 7, 1773662400);
INSERT INTO public.pool_charges VALUES ('Fleet', 8, 1773662400);
INSERT INTO public.pool_charges VALUES ('Fleet', 9, 1773662400);
INSERT INTO public.pool_charges VALUES ('Fleet', 10, 1773662400);
INSERT INTO public.pool_charges VALUES ('Fleet', 11, 1773662400);
INSERT INTO public.pool_charges VALUES ('Fleet', 12, 1773662400);
INSERT INTO public.pool_charges VALUES ('Fleet', 13, 1773662400);
INSERT INTO public.pool_charges VALUES ('Fleet', 14, 1773662400);
INSERT INTO public.schema_version VALUES (1);
INSERT INTO public.standings VALUES ('e5bbc822463d4c7b', '', '', NULL, 1773662400, 1773662400, 'done', '', 0, '');
INSERT INTO public.standings VALUES ('9a9285aa90a142a6', '', '', NULL, 1773662400, 1773662400, 'done', '', 0, '');
INSERT INTO public.standings VALUES ('2c865dd8d0cf4d26', '', '', NULL, 1773662400, NULL, '', '', 0, '');
INSERT INTO public.standings VALUES ('b41929f062484c37', '', '', NULL, 1773662400, NULL, '', '', 0, '');
INSERT INTO public.standings VALUES ('913e26d4c8de4e25', '', '', NULL, 1773662400, 1773662400, 'stopped', 'max_cost_usd_per_day is $0.002, of which $0.002 is left; the next call could cost $0.020983', 1, '');
INSERT INTO public.standings VALUES ('0438266a7ec24441', '', '', NULL, 1773662400, 1773662400, 'stopped', 'the daily pool of Team/red is $0.001, of which $0.001 is left; the next call could cost $0.020973', 1, '');
INSERT INTO public.suspended_activations VALUES ('dbe81b6630ee', '{"conversation": {"messages": [{"role": "user", "content": [{"type": "text", "text": "<prime>Steady.</prime>\n\nIt is 2026-03-16T12:00:00Z. Woken by: manual.\n\nDeal with any messages, then your objectives, most urgent first, then your checklist."}]}, {"role": "assistant", "content": [{"signature": "91261e310f55a4d46c06f73d5600b4a22fd0e26ee1d9fb564dba3bf946ff554a", "thinking": "I should note this.", "type": "thinking"}, {"id": "toolu_13", "input": {"text": "Approved at last."}, "name": "Remember", "type": "tool_use"}]}], "results": [], "task": "<prime>Steady.</prime>\n\nIt is 2026-03-16T12:00:00Z. Woken by: manual.\n\nDeal with any messages, then your objectives, most urgent first, then your checklist."}, "memo": {"objectives_at_start": []}, "files": []}');
INSERT INTO public.suspended_activations VALUES ('3b57e08f7bf5', '{"conversation": {"messages": [{"role": "user", "content": [{"type": "text", "text": "<prime>Steady.</prime>\n\nIt is 2026-03-16T12:00:00Z. Woken by: manual.\n\nDeal with any messages, then your objectives, most urgent first, then your checklist."}]}, {"role": "assistant", "content": [{"id": "toolu_16", "input": {"tasks": [{"agent": "critic", "prompt": "Judge it."}, {"agent": "coder", "prompt": "Code it."}], "synthesize": false}, "name": "Task", "type": "tool_use"}]}], "results": [], "task": "<prime>Steady.</prime>\n\nIt is 2026-03-16T12:00:00Z. Woken by: manual.\n\nDeal with any messages, then your objectives, most urgent first, then your checklist."}, "memo": {"objectives_at_start": [], "continuation": [{"agent": "critic", "conversation": {"messages": [{"role": "user", "content": [{"type": "text", "text": "Judge it."}]}, {"role": "assistant", "content": [{"text": "No objection.", "type": "text"}]}], "results": [], "task": "Judge it."}, "answer": "No objection.", "failed": false}, {"agent": "coder", "conversation": {"messages": [{"role": "user", "content": [{"type": "text", "text": "Code it."}]}, {"role": "assistant", "content": [{"id": "toolu_19", "input": {"command": "echo coded >> log"}, "name": "Bash", "type": "tool_use"}]}], "results": [], "task": "Code it."}, "answer": null, "failed": false}]}, "files": []}');
SELECT pg_catalog.setval('public.charges_id_seq', 14, true);
SELECT pg_catalog.setval('public.events_id_seq', 39, true);
SELECT pg_catalog.setval('public.memories_id_seq', 2, true);
SELECT pg_catalog.setval('public.objective_notes_id_seq', 1, false);
SELECT pg_catalog.setval('public.pull_feedback_id_seq', 1, false);
SELECT pg_catalog.setval('public.pulls_id_seq', 1, false);
ALTER TABLE ONLY public.activation_tallies
    ADD CONSTRAINT activation_tallies_pkey PRIMARY KEY (gee_uid);
ALTER TABLE ONLY public.activations
    ADD CONSTRAINT activations_gee_uid_slot_key UNIQUE (gee_uid, slot);
ALTER TABLE ONLY public.activations
    ADD CONSTRAINT activations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.charges
    ADD CONSTRAINT charges_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.created_objectives
    ADD CONSTRAINT created_objectives_name_key UNIQUE (name);
ALTER TABLE ONLY public.created_objectives
    ADD CONSTRAINT created_objectives_pkey PRIMARY KEY (uid);
ALTER TABLE ONLY public.distillations
    ADD CONSTRAINT distillations_pkey PRIMARY KEY (gee_uid);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.hosts
    ADD CONSTRAINT hosts_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.memories
    ADD CONSTRAINT memories_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.message_receipts
    ADD CONSTRAINT message_receipts_pkey PRIMARY KEY (gee_uid, message_id);
ALTER TABLE ONLY public.objective_notes
    ADD CONSTRAINT objective_notes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.objective_progress
    ADD CONSTRAINT objective_progress_pkey PRIMARY KEY (uid);
ALTER TABLE ONLY public.objective_rounds
    ADD CONSTRAINT objective_rounds_pkey PRIMARY KEY (uid);
ALTER TABLE ONLY public.objective_sightings
    ADD CONSTRAINT objective_sightings_pkey PRIMARY KEY (gee_uid, uid);
ALTER TABLE ONLY public.pauses
    ADD CONSTRAINT pauses_pkey PRIMARY KEY (gee_uid);
ALTER TABLE ONLY public.pool_charges
    ADD CONSTRAINT pool_charges_pkey PRIMARY KEY (pool_uid, charge_id);
ALTER TABLE ONLY public.pull_feedback
    ADD CONSTRAINT pull_feedback_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pull_feedback
    ADD CONSTRAINT pull_feedback_pull_id_key_key UNIQUE (pull_id, key);
ALTER TABLE ONLY public.pulls
    ADD CONSTRAINT pulls_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pulls
    ADD CONSTRAINT pulls_repo_branch_key UNIQUE (repo, branch);
ALTER TABLE ONLY public.standings
    ADD CONSTRAINT standings_pkey PRIMARY KEY (gee_uid);
ALTER TABLE ONLY public.suspended_activations
    ADD CONSTRAINT suspended_activations_pkey PRIMARY KEY (activation_id);
ALTER TABLE ONLY public.taken_wakeups
    ADD CONSTRAINT taken_wakeups_pkey PRIMARY KEY (activation_id, trigger);
ALTER TABLE ONLY public.wakeups
    ADD CONSTRAINT wakeups_pkey PRIMARY KEY (gee_uid, trigger);
CREATE INDEX activations_by_gee ON public.activations USING btree (gee_uid, started_at);
CREATE INDEX charges_by_gee ON public.charges USING btree (gee_uid, at);
CREATE INDEX ix_activations_started_at ON public.activations USING btree (started_at);
CREATE INDEX ix_activations_status ON public.activations USING btree (status);
CREATE INDEX ix_approvals_activation_id ON public.approvals USING btree (activation_id);
CREATE INDEX ix_approvals_status ON public.approvals USING btree (status);
CREATE INDEX ix_charges_activation_id ON public.charges USING btree (activation_id);
CREATE INDEX ix_charges_at ON public.charges USING btree (at);
CREATE INDEX ix_events_activation_id ON public.events USING btree (activation_id);
CREATE INDEX ix_events_at ON public.events USING btree (at);
CREATE INDEX ix_events_gee_uid ON public.events USING btree (gee_uid);
CREATE INDEX ix_memories_gee_uid ON public.memories USING btree (gee_uid);
CREATE INDEX ix_objective_notes_uid ON public.objective_notes USING btree (uid);
CREATE INDEX ix_objective_sightings_activation_id ON public.objective_sightings USING btree (activation_id);
CREATE INDEX ix_objective_sightings_uid ON public.objective_sightings USING btree (uid);
CREATE INDEX ix_pool_charges_charge_id ON public.pool_charges USING btree (charge_id);
CREATE INDEX ix_pulls_gee_uid ON public.pulls USING btree (gee_uid);
CREATE INDEX ix_pulls_objective_uid ON public.pulls USING btree (objective_uid);
CREATE INDEX ix_pulls_state ON public.pulls USING btree (state);
CREATE INDEX pool_charges_by_time ON public.pool_charges USING btree (pool_uid, at);
