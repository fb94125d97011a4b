CREATE TABLE [stored_many].[idle] ([id] int NOT NULL, PRIMARY KEY ([id]));
INSERT INTO [stored_many].[idle] VALUES (N'1');
CREATE TABLE [stored_many].[t] ([id] int NOT NULL, [body] nvarchar(max) COLLATE Latin1_General_100_BIN2 NULL, PRIMARY KEY ([id]));
INSERT INTO [stored_many].[t] VALUES (N'1', N'gone');
CREATE TABLE [stored_many].[u] ([id] int NOT NULL, [body] nvarchar(max) COLLATE Latin1_General_100_BIN2 NULL, PRIMARY KEY ([id]));
INSERT INTO [stored_many].[u] VALUES (N'1', N'stored');
CREATE TABLE [stored_many_bcp].[ledger] (
  lineage uniqueidentifier NOT NULL,
  sequence_number bigint NOT NULL,
  load_id uniqueidentifier NOT NULL,
  target nvarchar(517) NOT NULL,
  row_count bigint NOT NULL,
  rejected_count bigint NOT NULL,
  rejected_total bigint NOT NULL,
  parts int NOT NULL,
  parts_published int NOT NULL,
  is_open bit NOT NULL,
  recorded_load varbinary(max) NULL,
  published_at datetime2(3) NOT NULL,
  format_version tinyint NOT NULL DEFAULT 1,
  inserted_count bigint NULL,
  updated_count bigint NULL,
  deleted_count bigint NULL,
  unchanged_count bigint NULL,
  duration_ms bigint NULL,
  job_name nvarchar(400) NULL,
  checked_rejects bit NULL,
  PRIMARY KEY CLUSTERED (lineage, sequence_number)
);
INSERT INTO [stored_many_bcp].[ledger] VALUES (N'1C2E2A9B-6581-42E3-A97D-D979C2612CD8', N'1', N'01A2E0D0-4189-7684-903D-5E697862BDD2', N'[stored_many].[{table}]', N'3', N'0', N'0', N'1', N'1', N'0', NULL, N'2027-01-04 13:07:55.963', N'1', N'3', N'0', N'0', N'0', N'1180', N'Flink Streaming Job', N'1');
CREATE TABLE [stored_many_bcp].[rejected_rows] (
  target nvarchar(517) NOT NULL,
  row_json nvarchar(max) NOT NULL,
  reason nvarchar(max) NOT NULL,
  file_name nvarchar(max) NULL,
  line_number bigint NULL,
  rejected_at datetime2(3) NOT NULL DEFAULT SYSUTCDATETIME(),
  format_version tinyint NOT NULL DEFAULT 1,
  id bigint IDENTITY(1, 1) NOT NULL,
  load_id uniqueidentifier NULL,
  operation nvarchar(10) NULL,
  key_json nvarchar(max) NULL,
  change_order bigint NULL,
  sink_options nvarchar(max) NULL,
  hold nvarchar(400) NULL
);
CREATE TABLE [stored_many_bcp].[replica_loads] (
  target_id uniqueidentifier NOT NULL,
  load_number bigint NOT NULL,
  id uniqueidentifier NOT NULL,
  target nvarchar(517) NOT NULL,
  rejected_count bigint NOT NULL,
  inserted_count bigint NOT NULL,
  updated_count bigint NOT NULL,
  deleted_count bigint NOT NULL,
  unchanged_count bigint NOT NULL,
  duration_ms bigint NOT NULL,
  job_name nvarchar(400) NOT NULL,
  published_at datetime2(3) NOT NULL DEFAULT SYSUTCDATETIME(),
  format_version tinyint NOT NULL DEFAULT 1,
  PRIMARY KEY CLUSTERED (target_id, load_number, id)
);
INSERT INTO [stored_many_bcp].[replica_loads] VALUES (N'26CE20AE-1C68-3C7A-8379-77862419755F', N'1', N'65906AD5-E97A-4E9A-9336-538515B50893', N'[stored_many].[idle]', N'0', N'1', N'0', N'0', N'0', N'747', N'Flink Streaming Job', N'2027-01-04 13:07:55.770', N'1');
INSERT INTO [stored_many_bcp].[replica_loads] VALUES (N'6FB184AB-1111-3030-93D6-66A6AB9A0DFF', N'1', N'562D6929-CCCB-4BD2-81B9-C7D0B3263CAC', N'[stored_many].[t]', N'0', N'1', N'0', N'0', N'0', N'747', N'Flink Streaming Job', N'2027-01-04 13:07:55.836', N'1');
INSERT INTO [stored_many_bcp].[replica_loads] VALUES (N'08D075FA-694E-3FA8-9782-890837EB8EAB', N'1', N'6347085D-CF3B-491A-B35E-99F5B2CA250C', N'[stored_many].[u]', N'0', N'1', N'0', N'0', N'0', N'747', N'Flink Streaming Job', N'2027-01-04 13:07:55.928', N'1');
CREATE TABLE [stored_many_bcp].[replicas] (
  target_id uniqueidentifier NOT NULL,
  source_id uniqueidentifier NOT NULL,
  target nvarchar(517) NOT NULL,
  source nvarchar(4000) NOT NULL,
  table_id int NOT NULL,
  sink_id uniqueidentifier NOT NULL,
  source_schema varbinary(max) NOT NULL,
  source_time datetime2(3) NULL,
  source_position nvarchar(400) NOT NULL,
  gap nvarchar(400) NOT NULL,
  load_count bigint NOT NULL,
  inserted_count bigint NOT NULL,
  updated_count bigint NOT NULL,
  deleted_count bigint NOT NULL,
  lag_ms bigint NULL,
  loaded_at datetime2(3) NOT NULL,
  format_version tinyint NOT NULL DEFAULT 1,
  PRIMARY KEY CLUSTERED (target_id, source_id)
);
INSERT INTO [stored_many_bcp].[replicas] VALUES (N'26CE20AE-1C68-3C7A-8379-77862419755F', N'23A19AEE-9A99-3029-ACC7-70EFC0CCE3CE', N'[stored_many].[idle]', N'a.idle', N'1027', N'1C2E2A9B-6581-42E3-A97D-D979C2612CD8', 0x000000050000005B0000000100026964000C4E4F5F54494D455354414D5000008000000000000000000000000000000080000000000000000000000000000000000000010369648000000000000000000000000000000000000001B588D6B664D85603, NULL, N'', N'', N'1', N'1', N'0', N'0', NULL, N'2027-01-04 13:07:55.721', N'1');
INSERT INTO [stored_many_bcp].[replicas] VALUES (N'6FB184AB-1111-3030-93D6-66A6AB9A0DFF', N'4AA5F973-3155-34F8-AF73-D2F72D231C22', N'[stored_many].[t]', N'a.t', N'1030', N'1C2E2A9B-6581-42E3-A97D-D979C2612CD8', 0x00000005000000910000000200026964000C4E4F5F54494D455354414D50000080000000000000000000000000000000800000000000000000000000000000000004626F6479000C4E4F5F54494D455354414D50000080000000000000000000000000000000800000000000000000000000000000000000000103696480000000000000000000000000000000000000019ED1A0699B902841, NULL, N'', N'', N'1', N'1', N'0', N'0', NULL, N'2027-01-04 13:07:55.808', N'1');
INSERT INTO [stored_many_bcp].[replicas] VALUES (N'08D075FA-694E-3FA8-9782-890837EB8EAB', N'6DB6888A-C088-3305-B7DB-CF72493FC3F0', N'[stored_many].[u]', N'a.u', N'1033', N'1C2E2A9B-6581-42E3-A97D-D979C2612CD8', 0x00000005000000910000000200026964000C4E4F5F54494D455354414D50000080000000000000000000000000000000800000000000000000000000000000000004626F6479000C4E4F5F54494D455354414D50000080000000000000000000000000000000800000000000000000000000000000000000000103696480000000000000000000000000000000000000019ED1A0699B902841, NULL, N'', N'', N'1', N'1', N'0', N'0', NULL, N'2027-01-04 13:07:55.887', N'1');
CREATE TABLE [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] ([id] int NULL, [flink_bcp_narrow_1] nvarchar(4000) COLLATE Latin1_General_100_BIN2 NULL, [body] nvarchar(max) COLLATE Latin1_General_100_BIN2 NULL, [flink_bcp_order] bigint NULL, [flink_bcp_deleted] bit NULL);
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'0', NULL, N'enough of these need a staging table: é', N'14', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'1', NULL, N'enough of these need a staging table: é', N'15', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'2', NULL, N'enough of these need a staging table: é', N'16', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'3', NULL, N'enough of these need a staging table: é', N'17', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'4', NULL, N'enough of these need a staging table: é', N'18', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'5', NULL, N'enough of these need a staging table: é', N'19', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'6', NULL, N'enough of these need a staging table: é', N'20', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'7', NULL, N'enough of these need a staging table: é', N'21', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'8', NULL, N'enough of these need a staging table: é', N'22', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'9', NULL, N'enough of these need a staging table: é', N'23', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'10', NULL, N'enough of these need a staging table: é', N'24', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'11', NULL, N'enough of these need a staging table: é', N'25', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'12', NULL, N'enough of these need a staging table: é', N'26', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'13', NULL, N'enough of these need a staging table: é', N'27', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'14', NULL, N'enough of these need a staging table: é', N'28', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'15', NULL, N'enough of these need a staging table: é', N'29', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'16', NULL, N'enough of these need a staging table: é', N'30', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'17', NULL, N'enough of these need a staging table: é', N'31', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'18', NULL, N'enough of these need a staging table: é', N'32', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'19', NULL, N'enough of these need a staging table: é', N'33', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'20', NULL, N'enough of these need a staging table: é', N'34', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'21', NULL, N'enough of these need a staging table: é', N'35', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'22', NULL, N'enough of these need a staging table: é', N'36', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'23', NULL, N'enough of these need a staging table: é', N'37', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'24', NULL, N'enough of these need a staging table: é', N'38', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'25', NULL, N'enough of these need a staging table: é', N'39', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'26', NULL, N'enough of these need a staging table: é', N'40', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'27', NULL, N'enough of these need a staging table: é', N'41', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'28', NULL, N'enough of these need a staging table: é', N'42', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'29', NULL, N'enough of these need a staging table: é', N'43', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'30', NULL, N'enough of these need a staging table: é', N'44', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'31', NULL, N'enough of these need a staging table: é', N'45', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'32', NULL, N'enough of these need a staging table: é', N'46', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'33', NULL, N'enough of these need a staging table: é', N'47', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'34', NULL, N'enough of these need a staging table: é', N'48', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'35', NULL, N'enough of these need a staging table: é', N'49', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'36', NULL, N'enough of these need a staging table: é', N'50', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'37', NULL, N'enough of these need a staging table: é', N'51', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'38', NULL, N'enough of these need a staging table: é', N'52', N'0');
INSERT INTO [stored_many_bcp].[stage_7929b97e6229d34c_3_20270104130756_bd3a34f62f20038c] VALUES (N'39', NULL, N'enough of these need a staging table: é', N'53', N'0');
