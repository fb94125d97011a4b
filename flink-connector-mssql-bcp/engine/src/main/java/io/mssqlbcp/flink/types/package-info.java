/** SQL Server's types and their Flink counterparts. */
@NullMarked
package io.mssqlbcp.flink.types;

import org.jspecify.annotations.NullMarked;
