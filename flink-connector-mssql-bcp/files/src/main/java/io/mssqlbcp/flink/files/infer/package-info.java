/** What a file's values show about their types and spellings. */
@NullMarked
package io.mssqlbcp.flink.files.infer;

import org.jspecify.annotations.NullMarked;
