PRAGMA application_id = 1179472459;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE marks (
    revision INTEGER PRIMARY KEY, folded TEXT NOT NULL, part TEXT NOT NULL, mark TEXT NOT NULL
);
INSERT INTO "marks" VALUES(1,'student-01','why','{"by":"staff","at":"2027-01-02T17:52:13+00:00","answer":"The median","met":{"Chooses the median":false,"Mentions outliers":false},"possible":3.0}');
INSERT INTO "marks" VALUES(2,'student-01','why','null');
INSERT INTO "marks" VALUES(3,'student-01','why','{"by":"staff","at":"2027-01-02T17:52:13+00:00","answer":"The median","met":{"Chooses the median":true,"Mentions outliers":false},"possible":3.0,"comment":"Say why.","via":"suggestion: local"}');
INSERT INTO "marks" VALUES(4,'student-02','why','{"by":"staff","at":"2027-01-02T17:52:13+00:00","answer":"The median","met":{"Chooses the median":true,"Mentions outliers":true},"possible":3.0}');
INSERT INTO "marks" VALUES(5,'student-02','slope','{"by":"staff","at":"2027-01-02T17:52:13+00:00","answer":"2*x","score":0.5,"reason":"Nearly","possible":1.0,"machine_score":0.0}');
INSERT INTO "marks" VALUES(6,'student-03','','{"by":"staff","at":"2027-01-02T17:52:13+00:00","answer":"35d75da8ac085fa94bd4a57196ec917c","score":2.5,"reason":"Marked the PDF","possible":4.0}');
INSERT INTO "marks" VALUES(7,'student-04','','{"by":"staff","at":"2027-01-02T17:52:13+00:00","answer":"4d5b7673e9f41ecf7205d3c28c8f7b3d","score":0,"reason":"Copied","possible":4.0}');
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('outline','{"name":"averages","title":"Averages","exercises":[{"name":"centre","title":"The centre","parts":[{"name":"slope","kind":"symbolic","points":1,"prompt":"Differentiate $x^2$.","model_answer":"$2x$","rubric":[]},{"name":"why","kind":"written","points":3,"prompt":"Why not $\\bar{y}$?","model_answer":"It chases outliers.","rubric":[{"point":"Picks the median","points":1},{"point":"Mentions outliers","points":2}]}],"prompt":""}],"otter":null}');
INSERT INTO "settings" VALUES('rubrics','{"why":{"values":{"Chooses the median":[1.0,2.0],"Mentions outliers":[2.0,1.0]},"reworded":{"Picks the median":["Chooses the median"],"Mentions outliers":[]}}}');
INSERT INTO "settings" VALUES('absent','[{"key":"student-05","file":""}]');
INSERT INTO "settings" VALUES('files','[{"path":"notes.txt","fate":"ignored","reason":"not a notebook","student":""}]');
CREATE TABLE submissions (
    folded TEXT PRIMARY KEY, key TEXT NOT NULL, fingerprint TEXT NOT NULL,
    code_digest TEXT NOT NULL, student TEXT NOT NULL, result TEXT NOT NULL, code TEXT NOT NULL
);
INSERT INTO "submissions" VALUES('student-01','student-01','print of student-01','b3b9405210c8e51cb0e35e798c4700ec','{"key":"student-01","file":"student-01.ipynb"}','{"status":"graded","parts":[{"exercise":"centre","part":"slope","status":"correct","score":1,"possible":1,"answer":"2*x","latex":"2*x"},{"exercise":"centre","part":"why","status":"pending","score":null,"possible":3,"answer":"The median"}],"errors":[{"cell":3,"line":1,"name":"NameError","message":"x","source":"x"}],"notes":["A note"]}','[[3,"slope = ''2*x''"]]');
INSERT INTO "submissions" VALUES('student-03','student-03','print of student-03','3fa5834dc920d385ca9b099c9fe55dcc','{"key":"student-03","file":"student-03.ipynb"}','{"status":"unreadable","cause":"This is a PDF."}','[]');
INSERT INTO "submissions" VALUES('student-04','student-04','print of student-04','b3b9405210c8e51cb0e35e798c4700ec','{"key":"student-04","file":"student-04.ipynb"}','{"status":"graded","parts":[{"exercise":"centre","part":"slope","status":"correct","score":1,"possible":1,"answer":"2*x","latex":"2*x"},{"exercise":"centre","part":"why","status":"pending","score":null,"possible":3,"answer":"The median"}]}','[[3,"slope = ''2*x''"]]');
INSERT INTO "submissions" VALUES('student-02','student-02','print of student-02','b3b9405210c8e51cb0e35e798c4700ec','{"key":"student-02","file":"student-02.ipynb"}','{"status":"graded","parts":[{"exercise":"centre","part":"slope","status":"wrong","score":0,"possible":1,"feedback":"Check the power.","answer":"2*x","latex":"2*x"},{"exercise":"centre","part":"why","status":"pending","score":null,"possible":3,"answer":"The mean"}]}','[[3,"slope = ''2*x''"]]');
CREATE INDEX marks_by_student ON marks (folded, part);
COMMIT;
