/** Reads JSON and JSON Lines. */
@NullMarked
package io.mssqlbcp.flink.files.json;

import org.jspecify.annotations.NullMarked;
