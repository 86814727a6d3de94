// What files mean: each form in which people save one, and each that must be refused.

#include "tests/mapreduce/transfer_fixture.h"

namespace basalt::mapreduce {
namespace {

using namespace std::string_literals;

class FormatsTest : public TransferTest {
 protected:
  std::string Refusal(std::string_view content, const ReadOptions& read, const std::string& name = "in.csv") {
    const Rows rows = Imported(content, read, name);
    EXPECT_FALSE(TableExists());
    return rows.contains("error") ? rows.at("error") : "it was imported";
  }

  const ReadOptions by_id_{.key = {"id"}};
};

TEST_F(FormatsTest, SavedFormsLoadLikeTheCleanFile) {
  const Rows clean{{"1", "d:city=Oslo d:id=1 d:name=Ann"}, {"2", "d:id=2 d:name=Bo Ek"}};
  for (const std::string_view content : {
           "id,name,city\n1,Ann,Oslo\n2,Bo Ek,\n",
           "id,name,city\n1,Ann,Oslo\n2,Bo Ek,",
           "id;name;city\n1;Ann;Oslo\n2;Bo Ek;\n",
           "id\tname\tcity\n1\tAnn\tOslo\n2\tBo Ek\t\n",
           "id|name|city\n1|Ann|Oslo\n2|Bo Ek|\n",
           "\xEF\xBB\xBFid,name,city\r\n1,Ann,Oslo\r\n2,Bo Ek,\r\n",
           "id,name,city\r1,Ann,Oslo\r2,Bo Ek,\r",
           "\n\nid,name,city\n\n1,Ann,Oslo\n,,\n  \n2,Bo Ek,\n\"\",\"\",\"\"\n\n",
           "People, by id\n\nid,name,city\n1,Ann,Oslo\n2,Bo Ek,\n",
           "People, by id, May 2024\nid,name,city\n1,Ann,Oslo\n2,Bo Ek,\n",
           "\"Unclosed title\nid,name,city\n1,Ann,Oslo\n2,Bo Ek,\n",
           "id;7;\nAuthor;me;\nid;name;city\n1;Ann;Oslo\n2;Bo Ek;\n",
           "ID,NAME,City\n1,Ann,Oslo\n2,Bo Ek,\n",
           "id ,name ,city \n1,Ann,Oslo\n2,Bo Ek,\n",
           "id, name, city\n1, \"Ann\", Oslo\n2, Bo Ek, \n",
           "id,name,city \n1,Ann,Oslo \n2,Bo Ek, \n",
           "\"id\",\"name\",\"city\"\n\"1\",\"Ann\",\"Oslo\"\n\"2\",\"Bo Ek\",\"\"\n",
           "sep=;\nid;name;city\n1;Ann;Oslo\n2;Bo Ek;\n",
           "id,name,city,\n1,Ann,Oslo,\n2,Bo Ek,,\n",
           "id,name,city\n1,Ann,Oslo,\n2,Bo Ek,,\n",
           "city,,name,id\nOslo,,Ann,1\n,,Bo Ek,2\n",
           "id,name,city\n1,Ann,Oslo\nid,name,city\n2,Bo Ek,\n",
           "{\"id\":1,\"name\":\"Ann\",\"city\":\"Oslo\"}\r\n\n{\"name\":\"Bo\\u0020Ek\",\"id\":\"2\"}",
       }) {
    EXPECT_EQ(Imported(content, by_id_, "people.txt"), clean) << content;
  }
}

TEST_F(FormatsTest, FieldsKeepEveryCharacter) {
  EXPECT_EQ(
      Imported("k,v\r\na,\"red, dark\"\r\nb,\"x\r\n\"\"y\"\"\n\"\r\nc,5\" pipe\r\nd, '=1 \r\ne,b'x'\r\n",
               {.key = {"k"}}),
      (Rows{{"a", "d:k=a d:v=red, dark"},
            {"b", "d:k=b d:v=x\r\n\"y\"\n"},
            {"c", "d:k=c d:v=5\" pipe"},
            {"d", "d:k=d d:v= '=1 "},
            {"e", "d:k=e d:v=b'x'"}}));
  EXPECT_EQ(Imported("k,\"a, b\"\n1, x\n", {.key = {"k"}}), (Rows{{"1", "d:a, b= x d:k=1"}}));
  EXPECT_EQ(Imported("k\tv\na\t\"Hi\" she said\n", {.key = {"k"}, .no_quotes = true}),
            (Rows{{"a", "d:k=a d:v=\"Hi\" she said"}}));
}

TEST_F(FormatsTest, StrayQuotesDoNotJoinTheLinesOfATsv) {
  const std::string stray = "id\tv\tw\n1\t\"open\ta\n2\tx\tb\n3\t5 inch\"\tc\n";
  EXPECT_THAT(Refusal(stray, by_id_, "in.txt"), HasSubstr("line 2: a quote opens here and closes in line 4"));
  EXPECT_THAT(Refusal("1\t\"a\r\n2\tb\"\r\n", {.columns = {"HBASE_ROW_KEY", "v"}}), HasSubstr("--no-quotes"));
  EXPECT_EQ(Imported(stray, {.key = {"id"}, .no_quotes = true}).size(), 3);
  EXPECT_EQ(Imported(stray, {.key = {"id"}, .format = "csv"}).size(), 1);
  EXPECT_EQ(Imported("id\tv\tw\n1\t\"two\nlines\"\ta\n", by_id_),
            (Rows{{"1", "d:id=1 d:v=two\nlines d:w=a"}}));
}

TEST_F(FormatsTest, JoinsKeyPartsInTheOrderGiven) {
  EXPECT_EQ(Imported(",a,b\n0,x,y\n1,z,\n", {.key = {"b", "a"}, .family = "f"}),
            (Rows{{"y|x", "f:a=x f:b=y f:column_1=0"}, {"|z", "f:a=z f:column_1=1"}}));
}

TEST_F(FormatsTest, NamesKeepTheirCaseUnlessTheKeyOrTheTableSaysOtherwise) {
  EXPECT_EQ(Imported("id,a,A,userName\n1,x,y,z\n", by_id_), (Rows{{"1", "d:A=y d:a=x d:id=1 d:userName=z"}}));
  ASSERT_OK(ImportText("id,USERNAME\n2,w\n", {.read = by_id_}));
  EXPECT_EQ(StoredRows().at("2"), "d:id=2 d:userName=w");
  EXPECT_THAT(reporter_.notes, HasSubstr("letter case"));
}

TEST_F(FormatsTest, ReadsImportTsvsForm) {
  const Rows people{{"1", "info:age=30 info:name=Ann"}, {"2", "info:name=Bo"}};
  ReadOptions read{.columns = {"HBASE_ROW_KEY", "info:name", "info:age"}, .nulls = {"NULL"}};
  EXPECT_EQ(Imported("1\tAnn\t30\n2\tBo\tNULL\n", read), people);
  EXPECT_EQ(Imported("People\nid,Name,Age\n1,Ann,30\n2,Bo,\n", read), people);
  EXPECT_EQ(Imported("1\tred, dark\n", {.columns = {"HBASE_ROW_KEY", "a"}}), (Rows{{"1", "d:a=red, dark"}}));
  read.separator = "\\x01";
  EXPECT_EQ(Imported("1\1Ann\00130\n2\1Bo\1\n", read), people);
  read.separator = " ";
  EXPECT_EQ(Imported("1 Ann 30\n2 Bo NULL\n3 NULL NULL\n", read), people);
  EXPECT_THAT(reporter_.notes, HasSubstr("no row for 1 record with a key but no value, the first in line 3"));

  EXPECT_EQ(Imported("made by hand\nx,junk,1\n", {.key = {"a"}, .columns = {"a", "", "f:"}, .skip_lines = 1}),
            (Rows{{"x", "d:a=x f:=1"}}));
  Imported("r,5,old\nr,7,new\n", {.columns = {"HBASE_ROW_KEY", "HBASE_TS_KEY", "f:q"}});
  EXPECT_EQ(StoredCells(), (std::vector<Cell>{{"r", "f", "q", 7, CellType::kPut, "new"},
                                              {"r", "f", "q", 5, CellType::kPut, "old"}}));
}

TEST_F(FormatsTest, ARecordThatSpellsItsColumnsIsNoHeader) {
  const ReadOptions two{.columns = {"HBASE_ROW_KEY", "d:c1", "d:c2"}};
  const std::string cells = "d:c1=c1 d:c2=c2";
  EXPECT_EQ(Imported("row1\tc1\tc2\n", two), (Rows{{"row1", cells}}));
  EXPECT_EQ(Imported("ann\tc1\tc2\nbo\tc1\tc2\n", two), (Rows{{"ann", cells}, {"bo", cells}}));
  const ReadOptions one{.columns = {"HBASE_ROW_KEY", "d:a"}};
  EXPECT_EQ(Imported("ann,a\nbo,b\n", one), (Rows{{"ann", "d:a=a"}, {"bo", "d:a=b"}}));
  EXPECT_EQ(reporter_.notes, "");

  EXPECT_EQ(Imported("id,a\nbo,b\n", one), (Rows{{"bo", "d:a=b"}}));
  EXPECT_THAT(reporter_.notes, HasSubstr("line 1 repeats the names in --columns"));
}

TEST_F(FormatsTest, JoinedFilesMustHaveOneHeader) {
  EXPECT_THAT(Refusal("id,a,b\n1,a1,b1\nid,B,a\n2,b2,a2\n", by_id_), HasSubstr("line 3: a second header"));
  EXPECT_THAT(Refusal("row,d:a\n1,x\nrow,d:b\n2,y\n", {}), HasSubstr("line 3: a second header"));
  EXPECT_THAT(Refusal("id,a\n1,x\n\"ID\",\"A\"\n2,y\n", by_id_), HasSubstr("1 bad line"));
  EXPECT_THAT(reporter_.notes, HasSubstr("line 3: this looks like the header again"));
  EXPECT_EQ(Imported("id,a\na,a\n", by_id_), (Rows{{"a", "d:a=a d:id=a"}}));
}

TEST_F(FormatsTest, AnExportIsKnownWithItsKeyNamed) {
  const ReadOptions by_row{.key = {"row"}};
  EXPECT_EQ(Imported("row,f:a\nk,v\n", by_row), (Rows{{"k", "f:a=v"}}));
  EXPECT_EQ(
      Imported(R"({"row":"k","cells":[{"column":"f:a","timestamp":5,"value":"v"}]})", by_row, "in.jsonl"),
      (Rows{{"k", "f:a=v"}}));
}

TEST_F(FormatsTest, DecodesEncodings) {
  const Rows rows{{"1", "d:id=1 d:名=北京"}};
  EXPECT_EQ(Imported("id,\xC3\xFB\n1,\xB1\xB1\xBE\xA9\n", {.key = {"id"}, .encoding = "gbk"}), rows);
  const std::u16string wide = u"\uFEFFid\t名\r\n1\t北京\r\n";
  std::string bytes(reinterpret_cast<const char*>(wide.data()), 2 * wide.size());
  EXPECT_EQ(Imported(bytes, by_id_), rows);
  for (size_t at = 0; at < bytes.size(); at += 2) std::swap(bytes[at], bytes[at + 1]);
  EXPECT_EQ(Imported(bytes, by_id_), rows);
  EXPECT_EQ(Imported("id,v\n1,\xFF\n", {.key = {"id"}, .encoding = "bytes"}),
            (Rows{{"1", "d:id=1 d:v=\xFF"}}));

  EXPECT_THAT(Refusal(bytes.substr(2), by_id_), HasSubstr("is not text"));
  EXPECT_THAT(Refusal("id,v\n1,a\n2,\xB1\xB1\n", by_id_), HasSubstr("line 3: this is not UTF-8"));
  EXPECT_THAT(Refusal("\xC3\xFB,v\n1,a\n", {.key = {"名"}}), HasSubstr("line 1: this is not UTF-8"));
  EXPECT_THAT(Refusal("id,v\n1,\x81\n", {.key = {"id"}, .encoding = "gbk"}), HasSubstr("line 2 is not gbk"));
  EXPECT_THAT(Refusal("id\n", {.key = {"id"}, .encoding = "klingon"}),
              HasSubstr("no encoding called 'klingon'"));
}

TEST_F(FormatsTest, JsonValuesKeepTheirSpelling) {
  EXPECT_EQ(
      Imported(
          R"({"id": 1.10, "big": 123456789012345678901234, "on": true, "in": {"a": [1, "b c"]}, "e": "", "n": null})",
          by_id_, "in.jsonl"),
      (Rows{{"1.10", R"(d:big=123456789012345678901234 d:id=1.10 d:in={"a":[1,"b c"]} d:on=true)"}}));
  EXPECT_EQ(Imported(R"({"row": 7, "f:a": "x", "b": "y"})", {}, "in.jsonl"), (Rows{{"7", "d:b=y f:a=x"}}));
}

TEST_F(FormatsTest, NamesTheLineOfBadJson) {
  for (const std::string_view line :
       {R"({"id":2)", R"({"id":2,})", R"({"id":2} {"id":3})", R"({"id":2}})", R"({"id":2,"a":tru})",
        R"({"id":2,"a":1x})", R"({"id":2,"a":[1,,2]})", R"({"id":2,"a":1,"a":2})", R"({"a":1})",
        R"([{"id":2}])", "7", "{\"id\":\"\xFF\"}"}) {
    EXPECT_THAT(Refusal("{\"id\":1}\n"s.append(line), by_id_, "in.jsonl"), HasSubstr("in.jsonl line 2: "))
        << line;
  }
  for (const std::string_view cell :
       {R"({"column":"q","value":""})", R"({"column":"f:q"})",
        R"({"column":"f:q","value":"","timestamp":-1})", R"({"column":"f:q","value":{"base64":"?"}})",
        R"({"column":"f:q","value":"","colour":1})", R"({"column":":q","value":""})"}) {
    EXPECT_THAT(Refusal(R"({"row":"r","cells":[)"s.append(cell) + "]}", {}, "in.jsonl"),
                HasSubstr("line 1: "))
        << cell;
  }
}

TEST_F(FormatsTest, NamesTheCauseOfWhatItCannotRead) {
  EXPECT_THAT(Refusal("[\n{\"id\":1}\n]", by_id_, "in.json"), HasSubstr("is a JSON array"));
  EXPECT_THAT(Refusal("a,b\n1,2\n", {}), HasSubstr("with --key"));
  EXPECT_THAT(Refusal("a,b\n1,2\n", by_id_), HasSubstr("--key id; line 1 is 'a,b'"));
  EXPECT_THAT(Refusal("id,a,a\n1,2,3\n", by_id_), HasSubstr("fields 2 and 3 are both called 'a'"));
  EXPECT_THAT(Refusal("1,x\nid,a\n2,y\n", by_id_), HasSubstr("line 1 looks like a record"));
  EXPECT_THAT(Refusal("1,5;2\n", {.columns = {"HBASE_ROW_KEY", "a"}}), HasSubstr("could be ',' or ';'"));
  EXPECT_THAT(Refusal("1,2\n", {.columns = {"a", "b"}}), HasSubstr("HBASE_ROW_KEY"));
  EXPECT_THAT(Refusal("1,2\n", {.columns = {"HBASE_ROW_KEY", "HBASE_CELL_TTL"}}),
              HasSubstr("HBASE_CELL_TTL"));
  EXPECT_THAT(Refusal("id\n", {.key = {"id"}, .separator = "::"}), HasSubstr("--separator takes"));
  EXPECT_THAT(Refusal("id\n", {.key = {"id"}, .format = "xml"}), HasSubstr("--format takes"));
  EXPECT_THAT(Refusal("PK\3\4\24\0\6\0"s, by_id_, "book.xlsx"), HasSubstr("Save a spreadsheet as CSV"));
}

}  // namespace
}  // namespace basalt::mapreduce
