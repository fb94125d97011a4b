CREATE TABLE [stored_savepoint].[ledger] (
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
INSERT INTO [stored_savepoint].[ledger] VALUES (N'5B4EB042-7100-4A99-B5C5-D6AD15F0C5A9', N'1', N'01A2DFE1-EDCF-7570-B335-D91429EA1F2E', N'[stored_savepoint].[t]', N'1', N'0', N'0', N'1', N'1', N'0', NULL, N'2027-01-04 08:47:35.727', N'1', N'1', N'0', N'0', N'0', N'172', N'Flink Streaming Job', NULL);
CREATE TABLE [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] (id bigint NULL, flink_bcp_narrow_1 varchar(100) COLLATE SQL_Latin1_General_CP1_CI_AS NULL, body nvarchar(100) NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'1', NULL, N'the text of row 1');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'2', NULL, N'the text of row 2');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'3', NULL, N'the text of row 3');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'4', NULL, N'the text of row 4');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'5', NULL, N'the text of row 5');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'6', NULL, N'the text of row 6');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'7', NULL, N'the text of row 7');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'8', NULL, N'the text of row 8');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'9', NULL, NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'10', NULL, N'the text of row 10 я');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'11', NULL, N'the text of row 11');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'12', NULL, N'the text of row 12');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'13', NULL, N'the text of row 13');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'14', NULL, N'the text of row 14');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'15', NULL, N'the text of row 15');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'16', NULL, N'the text of row 16');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'17', NULL, N'the text of row 17');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'18', NULL, N'the text of row 18');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'19', NULL, NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'20', NULL, N'the text of row 20 я');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'21', N'the text of row 21', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'22', N'the text of row 22', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'23', N'the text of row 23', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'24', N'the text of row 24', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'25', N'the text of row 25', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'26', N'the text of row 26', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'27', N'the text of row 27', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'28', N'the text of row 28', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'29', NULL, NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'30', NULL, N'the text of row 30 я');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'31', N'the text of row 31', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'32', N'the text of row 32', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'33', N'the text of row 33', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'34', N'the text of row 34', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'35', N'the text of row 35', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'36', N'the text of row 36', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'37', N'the text of row 37', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'38', N'the text of row 38', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'39', NULL, NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'40', NULL, N'the text of row 40 я');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'41', N'the text of row 41', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'42', N'the text of row 42', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'43', N'the text of row 43', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'44', N'the text of row 44', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'45', N'the text of row 45', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'46', N'the text of row 46', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'47', N'the text of row 47', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'48', N'the text of row 48', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'49', NULL, NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'50', NULL, N'the text of row 50 я');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'51', N'the text of row 51', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'52', N'the text of row 52', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'53', N'the text of row 53', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'54', N'the text of row 54', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'55', N'the text of row 55', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'56', N'the text of row 56', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'57', N'the text of row 57', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'58', N'the text of row 58', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'59', NULL, NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'60', NULL, N'the text of row 60 я');
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'61', N'the text of row 61', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'62', N'the text of row 62', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'63', N'the text of row 63', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'64', N'the text of row 64', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'65', N'the text of row 65', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'66', N'the text of row 66', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'67', N'the text of row 67', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'68', N'the text of row 68', NULL);
INSERT INTO [stored_savepoint].[stage_0afd91fc0772e217_2_20270104084735_a8966d076d73d0b6] VALUES (N'69', NULL, NULL);
CREATE TABLE stored_savepoint.t (id bigint NOT NULL, body nvarchar(100));
INSERT INTO [stored_savepoint].[t] VALUES (N'0', N'the text of row 0 я');
