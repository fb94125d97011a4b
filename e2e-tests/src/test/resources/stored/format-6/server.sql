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
INSERT INTO [stored_savepoint].[ledger] VALUES (N'8BEB8607-2C4D-4EFD-8F5C-CF821F91FFDA', N'1', N'01A2E143-4711-7419-A148-F3257E52D468', N'[stored_savepoint].[t]', N'8', N'2', N'2', N'1', N'1', N'0', NULL, N'2027-01-04 15:13:32.970', N'1', N'8', N'0', N'0', N'0', N'294', N'Flink Streaming Job', NULL);
CREATE TABLE [stored_savepoint].[rejected_rows] (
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
INSERT INTO [stored_savepoint].[rejected_rows] VALUES (N'[stored_savepoint].[t]', N'{"id":0,"body":"row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0"}', N'column [body] is nvarchar(100), and the value "row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0row 0..." needs 150 characters (row with id=0)', NULL, NULL, N'2027-01-04 15:13:32.954', N'2', N'01A2E143-4711-7419-A148-F3257E52D468', N'INSERT', NULL, N'0', NULL, NULL);
INSERT INTO [stored_savepoint].[rejected_rows] VALUES (N'[stored_savepoint].[t]', N'{"id":1,"body":"row 1"}', N'The INSERT statement conflicted with the CHECK constraint "CK__t__00000000000003EC". The conflict occurred in database "test", table "stored_savepoint.t", column ''id'' (error 547).', NULL, NULL, N'2027-01-04 15:13:32.954', N'2', N'01A2E143-4711-7419-A148-F3257E52D468', N'INSERT', NULL, N'0', NULL, NULL);
CREATE TABLE [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] (id bigint NULL, body nvarchar(100) NULL);
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'21', N'row 21');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'23', N'row 23');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'25', N'row 25');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'27', N'row 27');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'29', N'row 29');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'31', N'row 31');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'33', N'row 33');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'35', N'row 35');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'37', N'row 37');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'39', N'row 39');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'41', N'row 41');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'43', N'row 43');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'45', N'row 45');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'47', N'row 47');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'49', N'row 49');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'51', N'row 51');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'53', N'row 53');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'55', N'row 55');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'57', N'row 57');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'59', N'row 59');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'63', N'row 63');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'65', N'row 65');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'67', N'row 67');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'69', N'row 69');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'71', N'row 71');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'73', N'row 73');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'75', N'row 75');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'77', N'row 77');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'79', N'row 79');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'81', N'row 81');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'83', N'row 83');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'85', N'row 85');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'87', N'row 87');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'89', N'row 89');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'91', N'row 91');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'93', N'row 93');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'95', N'row 95');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'97', N'row 97');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'99', N'row 99');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'101', N'row 101');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'103', N'row 103');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'105', N'row 105');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'107', N'row 107');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'109', N'row 109');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'111', N'row 111');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'113', N'row 113');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'115', N'row 115');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'117', N'row 117');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_949a8e284de7608d] VALUES (N'119', N'row 119');
CREATE TABLE [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] (id bigint NULL, body nvarchar(100) NULL);
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'20', N'row 20');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'22', N'row 22');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'24', N'row 24');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'26', N'row 26');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'28', N'row 28');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'30', N'row 30');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'32', N'row 32');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'34', N'row 34');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'36', N'row 36');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'38', N'row 38');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'40', N'row 40');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'42', N'row 42');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'44', N'row 44');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'46', N'row 46');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'48', N'row 48');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'50', N'row 50');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'52', N'row 52');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'54', N'row 54');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'56', N'row 56');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'58', N'row 58');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'60', N'row 60');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'62', N'row 62');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'64', N'row 64');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'66', N'row 66');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'68', N'row 68');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'70', N'row 70');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'72', N'row 72');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'74', N'row 74');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'76', N'row 76');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'78', N'row 78');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'80', N'row 80');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'82', N'row 82');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'84', N'row 84');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'86', N'row 86');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'88', N'row 88');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'90', N'row 90');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'92', N'row 92');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'94', N'row 94');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'96', N'row 96');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'98', N'row 98');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'100', N'row 100');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'102', N'row 102');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'104', N'row 104');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'106', N'row 106');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'108', N'row 108');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'110', N'row 110');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'112', N'row 112');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'114', N'row 114');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'116', N'row 116');
INSERT INTO [stored_savepoint].[stage_25528bdf94a9dfdf_3_20270104151333_b3a804c3b3414eaf] VALUES (N'118', N'row 118');
CREATE TABLE stored_savepoint.t (id bigint NOT NULL, body nvarchar(100), CHECK (id % 397 <> 1));
INSERT INTO [stored_savepoint].[t] VALUES (N'3', N'row 3');
INSERT INTO [stored_savepoint].[t] VALUES (N'5', N'row 5');
INSERT INTO [stored_savepoint].[t] VALUES (N'7', N'row 7');
INSERT INTO [stored_savepoint].[t] VALUES (N'9', N'row 9');
INSERT INTO [stored_savepoint].[t] VALUES (N'2', N'row 2');
INSERT INTO [stored_savepoint].[t] VALUES (N'4', N'row 4');
INSERT INTO [stored_savepoint].[t] VALUES (N'6', N'row 6');
INSERT INTO [stored_savepoint].[t] VALUES (N'8', N'row 8');
