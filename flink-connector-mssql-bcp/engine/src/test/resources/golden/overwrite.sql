-- CREATE TABLE t (id int PRIMARY KEY, v int)
-- Options: truncate=true
-- Changes, with - for a delete: 2|2

SELECT COUNT_BIG(*)
  FROM [dbo].[t];

TRUNCATE TABLE [dbo].[t];

CREATE TABLE [#flink_bcp_0] ([id] int NULL, [v] int NULL, [flink_bcp_order] bigint NULL);

INSERT BULK [#flink_bcp_0] ([id] int, [v] int, [flink_bcp_order] bigint) WITH (KEEP_NULLS, CHECK_CONSTRAINTS, TABLOCK);

INSERT INTO [dbo].[t] WITH (TABLOCK) ([id], [v]) SELECT [id], [v]
  FROM [#flink_bcp_0];
