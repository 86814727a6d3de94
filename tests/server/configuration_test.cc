#include "basalt/configuration.h"

#include <gmock/gmock.h>
#include <pwd.h>
#include <unistd.h>

#include <cstdlib>

#include "server/machine.h"
#include "server/server_options.h"
#include "tests/support/status_assertions.h"
#include "tests/support/temporary_folder.h"

namespace basalt::server {
namespace {

using testing::ElementsAre;

Result<Configuration> LoadSite(const std::string& xml, const std::vector<std::string>& assignments = {}) {
  const TemporaryFolder folder;
  EXPECT_OK(WriteWholeFile(PosixFileSystem(), folder.path() + "/hbase-site.xml", xml));
  EXPECT_OK(WriteWholeFile(PosixFileSystem(), folder.path() + "/more.xml",
                           R"(<configuration><property name="included" value="yes"/></configuration>)"));
  return Configuration::Load(folder.path(), assignments);
}

TEST(ConfigurationTest, ReadsASiteFileAsHadoopDoes) {
  const Configuration site = Must(LoadSite(R"(<?xml version="1.0"?>
    <?xml-stylesheet type="text/xsl" href="configuration.xsl"?>
    <configuration>
      <property><name> spaced </name><value>
        a &amp; <!-- and --><![CDATA[<b>]]>
      </value><description>Ignored.</description></property>
      <property><name>twice</name><value>1</value></property>
      <property><name>twice</name><value>2</value></property>
      <property><name>fixed</name><value>1</value><final>true</final></property>
      <property><name>fixed</name><value>2</value></property>
      <property><name>flag</name><value>file</value></property>
      <xi:include href="more.xml"/>
      <xi:include href="absent.xml"><xi:fallback/></xi:include>
    </configuration>)",
                                           {"flag=a=b"}));
  EXPECT_EQ(site.Find("spaced"), "a & <b>");
  EXPECT_EQ(site.Find("twice"), "2");
  EXPECT_EQ(site.Find("fixed"), "1");
  EXPECT_EQ(site.Find("flag"), "a=b");
  EXPECT_THAT(site.UnusedKeys(), ElementsAre("included"));
}

TEST(ConfigurationTest, NamesWhatItCannotRead) {
  EXPECT_TRUE(Fails(LoadSite("<configuration><property>"), ErrorCode::kInvalidArgument, "hbase-site.xml"));
  EXPECT_TRUE(Fails(LoadSite("<html/>"), ErrorCode::kInvalidArgument, "<configuration>"));
  EXPECT_TRUE(Fails(LoadSite(R"(<configuration><xi:include href="hbase-site.xml"/></configuration>)"),
                    ErrorCode::kInvalidArgument, "nested"));
  EXPECT_TRUE(Fails(Configuration::Load("/no/such/folder"), ErrorCode::kNotFound, "/no/such/folder"));
  EXPECT_TRUE(Fails(Configuration::Load("", {"key"}), ErrorCode::kInvalidArgument, "key=value"));
}

TEST(ConfigurationTest, ExpandsReferences) {
  setenv("BASALT_TEST_SET", "set", 1);
  setenv("BASALT_TEST_EMPTY", "", 1);
  for (const auto& [text, expanded] : std::vector<std::pair<std::string, std::string>>{
           {"${a}/${a}", "b/b"},
           {"${${a}}", "b!"},
           {"}${a}", "}b"},
           {"${unknown}", "${unknown}"},
           {"${key}", "${key}"},
           {"${env.BASALT_TEST_SET:-no}", "set"},
           {"x${env.BASALT_TEST_EMPTY-no}", "x"},
           {"${env.BASALT_TEST_EMPTY:-yes}", "yes"},
           {"${env.BASALT_TEST_UNSET-yes}", "yes"},
       }) {
    EXPECT_EQ(Configuration({{"a", "b"}, {"b", "${a}!"}, {"key", text}}).Find("key"), expanded);
  }
}

TEST(ConfigurationTest, TakesTheUserFromTheAccountAndNotFromTheEnvironment) {
  const passwd* account = getpwuid(geteuid());
  if (account == nullptr) GTEST_SKIP() << "this user has no account";
  unsetenv("USER");
  setenv("HOME", "/elsewhere", 1);
  const Configuration site{{"data", "${hbase.tmp.dir}"}, {"home", "${user.home}"}};
  EXPECT_EQ(site.Find("data"), std::string("/tmp/hbase-") + account->pw_name);
  EXPECT_EQ(site.Find("home"), account->pw_dir);
}

TEST(ConfigurationTest, ChecksTypes) {
  const Configuration site{
      {"size", "2G"}, {"hex", "0x10"}, {"huge", "9999999999t"}, {"word", "TRUE"}, {"list", "a, ,b "}};
  EXPECT_EQ(Must(site.GetInteger("size", 0)), int64_t{2} << 30);
  EXPECT_EQ(Must(site.GetInteger("hex", 0)), 16);
  EXPECT_EQ(Must(site.GetInteger("absent", 7)), 7);
  EXPECT_TRUE(Must(site.GetBool("word", false)));
  EXPECT_THAT(site.GetList("list"), ElementsAre("a", "b"));
  EXPECT_TRUE(Fails(site.GetInteger("hex", 0, 0, 9), ErrorCode::kInvalidArgument,
                    "hex must be a whole number from 0 to 9"));
  EXPECT_TRUE(Fails(site.GetInteger("huge", 0), ErrorCode::kInvalidArgument, "huge"));
  EXPECT_TRUE(Fails(site.GetBool("size", false), ErrorCode::kInvalidArgument, "true or false"));
}

TEST(ServerOptionsTest, ListensOnLoopbackAtHBasesPorts) {
  const auto options = Must(ServerOptions::From({}, "/no/such/data/"));
  EXPECT_EQ(options.root, "/no/such/data");
  EXPECT_EQ(options.region_server.engine.memory_budget_bytes, UsableMemoryBytes() / 4);
  for (const auto& [address, port] :
       {std::pair(options.discovery_address, 2181), std::pair(options.master_address, 16000),
        std::pair(options.region_server_address, 16020)}) {
    EXPECT_EQ(address.bind_host, "127.0.0.1");
    EXPECT_EQ(address.port, port);
  }
}

TEST(ServerOptionsTest, TakesHBasesKeysAndLeavesTheRestUnused) {
  const Configuration site{
      {"hbase.rootdir", "file:///no/such/root"},
      {"hbase.hregion.max.filesize", "1000"},
      {"hbase.client.scanner.timeout.period", "5000"},
      {"hbase.regionserver.hostname", "outside"},
      {"hbase.coprocessor.region.classes", "org.apache.hadoop.hbase.coprocessor.MultiRowMutationEndpoint"},
      {"hfile.block.cache.size", "0.4"}};
  const auto options = Must(ServerOptions::From(site, ""));
  EXPECT_EQ(options.root, "/no/such/root");
  EXPECT_EQ(options.region_server.engine.split_bytes, 1000);
  EXPECT_EQ(options.region_server.scanner_lease, std::chrono::seconds(5));
  EXPECT_EQ(options.region_server_address.advertised_host, "outside");
  EXPECT_THAT(site.UnusedKeys(), ElementsAre("hfile.block.cache.size"));
}

TEST(ServerOptionsTest, RefusesPromisesThatItCannotKeep) {
  for (const auto& [key, value] : {std::pair("hbase.security.authentication", "kerberos"),
                                   std::pair("hbase.security.authorization", "true"),
                                   std::pair("hbase.coprocessor.master.classes", "my.Observer"),
                                   std::pair("hbase.rootdir", "s3a://bucket/hbase")}) {
    EXPECT_TRUE(Fails(ServerOptions::From({{key, value}}, ""), ErrorCode::kUnsupported, value));
  }
  EXPECT_TRUE(Fails(ServerOptions::From({}, ""), ErrorCode::kInvalidArgument, "--data"));
  EXPECT_TRUE(Fails(ServerOptions::From({{"hbase.master.port", "70000"}}, "/data"),
                    ErrorCode::kInvalidArgument, "hbase.master.port"));
}

TEST(ServerOptionsTest, ARootWithNoSchemeIsOnTheDefaultFileSystem) {
  const auto options_on = [](const char* file_system) {
    const Configuration site{{"hbase.rootdir", "/no/such/root"}, {"fs.defaultFS", file_system}};
    return ServerOptions::From(site, "");
  };
  EXPECT_EQ(Must(options_on("file:///")).root, "/no/such/root");
  EXPECT_EQ(Must(options_on("hdfs://node01")).root, "hdfs://node01/no/such/root");
  for (const char* other : {"viewfs://all", "s3a://bucket"}) {
    EXPECT_TRUE(Fails(options_on(other), ErrorCode::kUnsupported, other));
  }
}

TEST(MachineTest, MemoryIsTheLowestLimitOfTheGroupAndThoseAboveIt) {
  const auto memory_with = [](const std::map<std::string, std::string>& files) {
    const TemporaryFolder root;
    for (const auto& [path, content] : files) {
      EXPECT_OK(PosixFileSystem().CreateFolder(root.path() + path.substr(0, path.rfind('/'))));
      EXPECT_OK(WriteWholeFile(PosixFileSystem(), root.path() + path, content));
    }
    return UsableMemoryBytes(root.path());
  };
  const uint64_t machine = memory_with({});
  EXPECT_GT(machine, 1 << 28);
  EXPECT_EQ(memory_with({{"/proc/self/cgroup", "0::/\n"}, {"/sys/fs/cgroup/memory.max", "max\n"}}), machine);
  EXPECT_EQ(memory_with({{"/proc/self/cgroup", "0::/\n"}, {"/sys/fs/cgroup/memory.max", "1000\n"}}), 1000);
  EXPECT_EQ(memory_with({{"/proc/self/cgroup", "0::/a/b\n"},
                         {"/sys/fs/cgroup/a/b/memory.max", "3000\n"},
                         {"/sys/fs/cgroup/a/memory.high", "2000\n"}}),
            2000);
  // In a container, version 1 names a group that the mount does not show.
  EXPECT_EQ(memory_with({{"/proc/self/cgroup", "5:cpu:/\n4:memory:/docker/abc\n"},
                         {"/sys/fs/cgroup/memory/memory.limit_in_bytes", "4000\n"}}),
            4000);
}

}  // namespace
}  // namespace basalt::server
