/** Names, descriptions, DDL and permissions. */
@NullMarked
package io.mssqlbcp.flink.schema;

import org.jspecify.annotations.NullMarked;
